/* Finds the command, runs it, and turns its outcome into a message and an exit status. */
#include <errno.h>
#include <omp.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "standalone/command_line/help.h"
#include "standalone/command_line/o2_flags.h"
#include "standalone/command_line/options.h"
#include "standalone/interrupt.h"
#include "tpctrack_host.h"

static int run_command_line(Words words, TpcError *error) {
    Arguments arguments;
    int status = 0;
    if (!arguments_parse(words, &arguments, error))
        status = (int)error->status;
    else if (arguments.help)
        print_help(arguments.command);
    else
        status = arguments.command->run(arguments.options, arguments.operands, error);
    arguments_free(&arguments);
    return status;
}

static int run_o2_line(Words words, TpcError *error) {
    Translation translation;
    const bool ok = o2_flags_translate(words, &translation, error);
    for (int i = 0; ok && i < translation.notes.count; i++) fprintf(stderr, "note: %s\n", translation.notes.items[i]);
    int status = ok ? 0 : (int)error->status;
    for (int i = 0; !status && i < translation.repeats; i++) {
        status = run_command_line(translation.words, error);
        if (!status && translation.second_pass.count) status = run_command_line(translation.second_pass, error);
    }
    translation_free(&translation);
    return status;
}

static int dispatch(Words words, TpcError *error) {
    static const struct {
        const char *word;
        void (*print)(void);
    } pages[] = {{"--help", print_overview},   {"-h", print_overview},     {"help", print_overview},
                 {"--version", print_version}, {"--manual", print_manual}, {"--bash-completion", print_completion}};
    if (words.count <= 0) {
        print_overview();
        tpc_fail(error, TPC_BAD_INPUT, "a command is missing");
        return TPC_BAD_INPUT;
    }
    if (words.count > 1 && strcmp(words.items[0], "help") == 0)
        return run_command_line((Words){(const char *[]){words.items[1], "--help"}, 2}, error);
    for (size_t i = 0; i < sizeof pages / sizeof *pages; i++) {
        if (strcmp(words.items[0], pages[i].word) != 0) continue;
        pages[i].print();
        return 0;
    }
    return words.items[0][0] == '-' ? run_o2_line(words, error) : run_command_line(words, error);
}

/* What a pipe's reader no longer wants is not lost. */
static bool flush_results(void) {
    if (fflush(stdout) == 0 && !ferror(stdout)) return true;
    const int cause = errno;
    struct pollfd output = {.fd = fileno(stdout)};
    const bool unwanted = cause == EPIPE || (poll(&output, 1, 0) == 1 && (output.revents & POLLERR));
    errno = cause;
    return unwanted;
}

/* Readers, writers, QA and the generator use OpenMP, in loops that are few and long. Between them its threads must not
 * spin, on cores that the tracker or another process needs. This runs before libgomp reads the variable. */
__attribute__((constructor(101))) static void let_idle_threads_sleep(void) { setenv("OMP_WAIT_POLICY", "passive", 0); }

int main(int argc, char **argv) {
    signal(SIGXFSZ, SIG_IGN); /* a write beyond the limit on file sizes then fails like one to a full disk */
    signal(SIGPIPE, SIG_IGN); /* a reader that has seen enough must not cost the files */
    omp_set_num_threads(tpc_cpu_cores());
    interrupt_report();
    TpcError error = {0};
    int status = dispatch((Words){(const char **)argv + 1, argc - 1}, &error);
    if (!flush_results() && status < TPC_BAD_INPUT) {
        tpc_fail(&error, TPC_NO_RESOURCE, "cannot write to standard output: %s", strerror(errno));
        status = TPC_NO_RESOURCE;
    }
    if (status >= TPC_BAD_INPUT) fprintf(stderr, "tpctrack: %s\n", error.message);
    interrupt_expect_exit();
    return status;
}
