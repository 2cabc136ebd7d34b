#include "instructions/instruction.hh"

#include <unordered_map>

namespace {

auto &definitions = *new std::unordered_map<std::string, Definition>;

} // namespace

void define(const std::string &mnemonic, Handler run, int first_source) {
    if (!definitions.emplace(mnemonic, Definition{run, first_source}).second)
        stop("%s is defined twice", mnemonic.c_str());
}

const Definition *find_definition(const std::string &mnemonic) {
    if (definitions.empty()) {
        define_scalar_instructions();
        define_vector_integer_instructions();
        define_vector_float_instructions();
        define_memory_instructions();
    }
    const auto found = definitions.find(mnemonic);
    return found == definitions.end() ? nullptr : &found->second;
}
