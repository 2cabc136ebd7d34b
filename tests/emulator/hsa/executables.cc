// Loading code. An executable has one code object, and a symbol is a kernel. Handles are addresses, and nothing is
// freed.
#include "card/code_object.hh"
#include "card/device_memory.hh"
#include "hsa/stand_in.hh"

namespace {

using Reader = std::span<const u8>;

CodeObject *&code_of(hsa_executable_t executable) { return *pointer_to<CodeObject *>(executable.handle); }

} // namespace

hsa_status_t hsa_code_object_reader_create_from_memory(const void *code_object, size_t size,
                                                       hsa_code_object_reader_t *code_object_reader) {
    return answer(code_object_reader, new Reader(static_cast<const u8 *>(code_object), size));
}

hsa_status_t hsa_code_object_reader_destroy(hsa_code_object_reader_t) { return HSA_STATUS_SUCCESS; }

hsa_status_t hsa_executable_create_alt(hsa_profile_t, hsa_default_float_rounding_mode_t, const char *,
                                       hsa_executable_t *executable) {
    return answer(executable, new CodeObject *{});
}

hsa_status_t hsa_executable_load_agent_code_object(hsa_executable_t executable, hsa_agent_t,
                                                   hsa_code_object_reader_t code_object_reader, const char *,
                                                   hsa_loaded_code_object_t *) {
    const std::lock_guard lock(card_mutex());
    code_of(executable) = CodeObject::load(*pointer_to<Reader>(code_object_reader.handle));
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_executable_freeze(hsa_executable_t, const char *) { return HSA_STATUS_SUCCESS; }

hsa_status_t hsa_executable_destroy(hsa_executable_t) { return HSA_STATUS_SUCCESS; }

// The runtime looks for variables in this way, and the kernels have none.
hsa_status_t hsa_executable_iterate_symbols(hsa_executable_t,
                                            hsa_status_t (*)(hsa_executable_t, hsa_executable_symbol_t, void *),
                                            void *) {
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_executable_get_symbol_by_name(hsa_executable_t executable, const char *symbol_name,
                                               const hsa_agent_t *, hsa_executable_symbol_t *symbol) {
    const Kernel *kernel = code_of(executable)->find_kernel(symbol_name);
    return kernel ? answer(symbol, kernel) : HSA_STATUS_ERROR_INVALID_SYMBOL_NAME;
}

hsa_status_t hsa_executable_symbol_get_info(hsa_executable_symbol_t executable_symbol,
                                            hsa_executable_symbol_info_t attribute, void *value) {
    const KernelDescriptor *descriptor = pointer_to<const Kernel>(executable_symbol.handle)->descriptor;
    switch (attribute) {
    case HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT: return answer(value, descriptor);
    case HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_DYNAMIC_CALLSTACK: return answer(value, descriptor->has_dynamic_stack());
    default: return HSA_STATUS_SUCCESS;
    }
}
