/* Options, help, and the spellings of O2's benchmark. */
#include <stdlib.h>

#include "standalone/command_line/o2_flags.h"
#include "standalone/command_line/options.h"
#include "standalone/commands/run.h"
#include "tests/support/helpers.h"

/* Splits `line` at spaces, in place. */
static Words split(char *line, const char **items) {
    Words words = {items, 0};
    for (char *word = strtok(line, " "); word; word = strtok(NULL, " ")) items[words.count++] = word;
    return words;
}

START_TEST(options_reach_their_fields) {
    TpcError error;
    Arguments arguments;
    char line[] =
        "run --backend=CUDA --preload 0 --tracks -o x --runs 3 --memory-limit 1.5Gi --set a=1 --set=b=2 --bz -2 -- -d";
    ASSERT_OK(arguments_parse(split(line, (const char *[32]){0}), &arguments, &error));
    const RunOptions *options = arguments.options;
    ck_assert(options->setup.backend == TPC_BACKEND_CUDA && options->runs == 3 && options->first == UNSET);
    ck_assert(!options->preload && options->outputs.on[OUTPUT_tracks] && options->setup.memory_limit == 3ULL << 29);
    ck_assert_str_eq(options->folder, "x");
    ck_assert_str_eq(options->setup.bz, "-2");
    ck_assert_str_eq(options->setup.assignments.items[1], "b=2");
    ck_assert_str_eq(arguments.operands.items[0], "-d");
    arguments_free(&arguments);
}

START_TEST(bad_usage_exits_with_2_and_suggests_the_nearest) {
    const char *cases[][2] = {
        {"", "a command is missing"},
        {"rnu x", "did you mean 'run'?"},
        {".", "did you mean 'tpctrack run .'?"},
        {"run", "an argument is missing"},
        {"run a b", "'b' is one argument too many"},
        {"run nowhere", "cannot open the data set nowhere"},
        {"run . --treads 2", "did you mean --threads?"},
        {"run . -runs 2", "did you mean --runs?"},
        {"run . --memory 2", "did you mean --memory-limit?"},
        {"run . --rebuild=0", "did you mean --set rebuild=VALUE?"},
        {"explain . --min-hits 20", "did you mean --set min_hits=VALUE?"},
        {"info . --rebuild=0", "'tpctrack info --help' lists"},
        {"run . --event 3", "did you mean --first N --count 1?"},
        {"explain . --first 3", "did you mean --event?"},
        {"run . -t 4", "did you mean --threads?"},
        {"version", "did you mean '--version'?"},
        {"--verison", "did you mean --version?"},
        {"run . --zzzzzzzz", "'tpctrack run --help' lists"},
        {"run . -o --qa", "-o needs a value"},
        {"run . --runs 0", "--runs takes a whole number from 1 to"},
        {"run . --runs 1.5", "not '1.5'"},
        {"run . --runs nan", "not 'nan'"},
        {"run . --backend opencl", "takes auto|cpu|cuda|hip"},
        {"run . --memory-limit 6X", "a size such as"},
        {"run . --tracks=yes", "takes 0 or 1"},
        {"run . --set rebiuld=0", "did you mean 'rebuild'?"},
        {"run . --set rebuild", "expected NAME=VALUE"},
        {"run . --shard 2/2", "with I from 0 to N - 1"},
        {"merge a", "say where the joined files go"},
        {"-e x --gpuTyp CUDA", "did you mean --gpuType?"},
        {"-e x --RECTPCnWays 3", "--RECTPCnWays is not supported: settings are changed with"},
        {"-e x --runTransformation", "--runTransformation is not supported and has no equivalent"},
        {"-e x --controlProfiler", "--trace FILE.json"},
        {"-e x --cont", "--read-out continuous"},
        {"-e x --encodeZS", "convert DATASET --to pages"},
        {"-e x --dumpEvents", "convert DATASET --to FORM"},
        {"-e x --nEvents=few", "--nEvents takes a whole number"},
        {"run . --via-compressed --shard 0/2", "--via-compressed does not go with"},
        {"-e x --tracks", "tpctrack run DATASET --tracks"},
        {"-e x -s 3 -n 2", "-n is the end index"},
        {"-e x -r many", "-r takes a whole number"},
        {"-e x --benchmark sync-cpu", "takes MODE-DEVICE-TIMING"},
        {"-e x -c --benchmark sync-gpu-wall", "names another device"},
        {"-e x --runs2 0", "--runs2 takes a whole number from 1"},
        {"run . --shard 0/2 --times-csv t", "do not go with --shard"},
        {"run . --frame-time pipeline --pipeline on", "two trackers of its own"},
        {"-c", "name a data set"}};
    for (int i = 0; i < COUNT_OF(cases); i++)
        shell_fails(string_format("tpctrack %s", cases[i][0]).text, 2, cases[i][1]);
}

START_TEST(o2_command_lines_mean_the_same) {
    const char *cases[][2] = {
        {"-e pp", "--runs=1 --warmup=0 -- events/pp"},
        {"--events pp --absoluteEventsDir -c -t 4 -s 2 -n 5 -r 5",
         "--backend=cpu --threads=4 --first=2 --count=3 --runs=4 --warmup=1 -- pp"},
        {"-e /d -g --gpuType HIP --gpuDevice 1 --omp -1 -n -1 --runs 5 --runsInit 3",
         "--backend=HIP --device=1 --runs=2 --warmup=3 -- /d"},
        {"-e /d -g 0 --debug 6 -q --display 0",
         "--backend=cpu --runs=1 --warmup=0 --qa=1 --display=0 --list-buffers --dump-stages -- /d"},
        {"-e /d --rundEdx 0 --RECTPCrebuildTrackInFit 1 --constBz --solenoidBzNominalGPU -2 --memSize 1000",
         "--memory-limit=1000 --runs=1 --warmup=0 --bz=-2 --set=dedx=0 --set=rebuild=1 --field=uniform -- /d"},
        {"-e /d --RTCenable --RTCcacheOutput --RTCdeterministic 1 --PROCdoublePipeline",
         "--runs=1 --warmup=0 --rtc --pipeline=on -- /d"},
        {"-e /d --RTCenable --RTCdeterministic 0", "--runs=1 --warmup=0 --rtc --fast-math -- /d"},
        {"-e /d -c --RTCenable --RTCdeterministic 0", "--backend=cpu --runs=1 --warmup=0 -- /d"},
        {"-e /d --memoryStat --printSettings --preloadEvents --continueOnError --async --inputMemory 5",
         "--runs=1 --warmup=0 --list-buffers=1 --preload=1 --continue-on-error=1 --print-settings=1 -- /d"},
        {"-e /d --rundEdx -1 --runTRD -1 --debug -2 --gpuDevice -3 --setMaxTimeBin -2 --runGPUforce 1",
         "--runs=1 --warmup=0 -- /d"},
        {"-e /d --sync --runTRD 0 --PROCnThreads 2 -d --setMaxTimeBin 0",
         "--threads=2 --runs=1 --warmup=0 --set=compress=1 --set=remove_clusters=useless --display=1 --set=trd=0 "
         "--read-out=triggered -- /d"},
        {"-e /d --sync --runCompression 0 --setMaxTimeBin -1 --tfTime",
         "--runs=1 --warmup=0 --set=compress=1 --set=remove_clusters=useless --set=compress=0 --frame-time=wall "
         "--read-out=continuous -- /d"},
        {"-e /d --PROCdebugCSV t --PROCdebugMarkdown --QAoutput q",
         "--runs=1 --warmup=0 --markdown=1 --times-csv=t --histograms=q -- /d"},
        {"-e /d --QAoutput -c --memSize 1", "--backend=cpu --runs=1 --warmup=0 --histograms=histograms.root -- /d"},
        {"--eventsDir /d --StartEvent 1 --nEvents 3 --PROCnHostThreads 2 --PROCforceMemoryPoolSize 2 --timeFrameTime",
         "--threads=2 --first=1 --count=2 --runs=1 --warmup=0 --frame-time=wall -- /d"},
        {"-e /d --compressionStat --seed 0 --RTCoptSpecialCode -1",
         "--runs=1 --warmup=0 --set=compress=1 --entropy -- /d"},
        {"--noEvents -g --gpuType CUDA --RTCenable", "--backend=CUDA --rtc"},
        {"-c --helpall", "--help"},
        {"-e /d --benchmark sync-gpu-wall --gpuType HIP --runs 9",
         "--backend=HIP --runs=8 --warmup=1 --set=compress=1 --set=remove_clusters=useless --set=trd=0 "
         "--frame-time=pipeline -- /d"},
        {"-e /d --benchmark combined-gpu-kernel --gpuType CUDA -n 3",
         "--backend=CUDA --count=3 --runs=1 --warmup=1 --set=compress=1 --set=remove_clusters=useless --set=trd=0 "
         "--frame-time=kernel -- /d"},
        {"-e /d --benchmark async-gpu-wall --gpuType HIP",
         "--backend=HIP --runs=1 --warmup=1 --set=trd=0 --frame-time=wall -- /d"},
        {"-e /d --benchmark sync-cpu-wall --runTRD",
         "--backend=cpu --runs=1 --warmup=1 --set=compress=1 --set=remove_clusters=useless --set=trd=1 "
         "--frame-time=wall -- /d"},
        {"-e /d --benchmark alldetectors-cpu-wall",
         "--backend=cpu --runs=1 --warmup=1 --set=trd=1 --frame-time=wall -- /d"}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        TpcError error;
        Translation translation;
        String line = string_format("%s", cases[i][0]), joined = {""};
        ASSERT_OK(o2_flags_translate(split(line.text, (const char *[32]){0}), &translation, &error));
        for (int k = 1; k < translation.words.count; k++)
            joined = string_format("%s %s", joined.text, translation.words.items[k]);
        ck_assert_str_eq(joined.text + 1, cases[i][1]);
        Arguments arguments;
        ASSERT_OK(arguments_parse(translation.words, &arguments, &error));
        arguments_free(&arguments);
        translation_free(&translation);
    }
}

START_TEST(an_o2_command_line_runs) {
    const Outcome run = shell_ok("tpctrack generate events/pp --collisions 1 --dndeta 3 --events 3 && tpctrack -e pp "
                                 "-c -s 1 -n 2 -r 3 --setO2Settings --seed=0 --debug 2");
    ASSERT_CONTAINS(run.out, "Events: 1; timed runs of each: 2; warm-up runs: 1");
    ASSERT_CONTAINS(run.err, "without effect: --setO2Settings --seed\n");
    ASSERT_CONTAINS(run.err, "MB, in use");
}

START_TEST(the_asynchronous_pass_tracks_the_block_of_the_first) {
    shell_ok("tpctrack generate events/pp --collisions 1 --dndeta 3 --events 2 && tpctrack convert events/pp --to "
             "compressed -o packed && tpctrack run packed --tracks -o converted && tpctrack run events/pp "
             "--via-compressed --tracks -o via && cmp converted/tracks.1.npz via/tracks.1.npz");
    const Outcome run = shell_ok("tpctrack -e pp -c -n 1 --syncAsync --PROCdebugCSV times.csv");
    const char *second = strstr(run.out, "\nevents/pp: cpu");
    ck_assert(second && strstr(run.out, "Compressed: ") < second && !strstr(second, "Compressed: "));
    ASSERT_CONTAINS(second, "\ndecompress ");
    ASSERT_CONTAINS(shell_ok("cat times.csv").out, "\ncompress,,");
}

START_TEST(o2_benchmarks_write_their_tables) {
    const Outcome run = shell_ok("tpctrack generate events/pp --collisions 1 --dndeta 3 && tpctrack -e pp --runs2 2 "
                                 "--benchmark sync-cpu-wall --PROCdoublePipeline --PROCdebugMarkdown --PROCdebugCSV "
                                 "times.csv --QAoutput qa.root && cmp qa.root out/histograms.root");
    const char *first = strstr(run.out, "Frame time (pipeline): ");
    ck_assert(first && strtod(strchr(first, ':') + 1, NULL) > 0 && strstr(first + 1, "Frame time (pipeline): "));
    ASSERT_CONTAINS(run.out, "\n| wall time |  | ");
    ASSERT_CONTAINS(shell_ok("cat times.csv").out, "\ncompress,,");
    shell_fails("tpctrack -e pp -c --PROCdebugCSV absent/times.csv -o never", 2, "cannot write absent/times.csv");
    ck_assert(!path_exists("never"));
}

START_TEST(help_manual_and_completion_cover_every_option) {
    shell_ok("tpctrack --manual | tr -d '\\\\' >manual && tpctrack --bash-completion >completion");
    char *manual = read_file("manual", NULL);
    for (const Command *const *command = commands; *command; command++) {
        const Outcome help = shell_ok("tpctrack %s --help", (*command)->name);
        const Outcome offered = shell_ok(
            "bash -c '. ./completion; COMP_WORDS=(tpctrack %s --); COMP_CWORD=2; _tpctrack; echo ${COMPREPLY[*]}'",
            (*command)->name);
        EACH_OPTION (*command, group, option) {
            const String name = string_format("--%.*s", option_name_length(option), option->name);
            ASSERT_CONTAINS(help.out, name.text);
            ASSERT_CONTAINS(manual, name.text);
            ASSERT_CONTAINS(offered.out, name.text);
        }
    }
    free(manual);
    ck_assert_str_eq(shell_ok("bash -c '. ./completion; COMP_WORDS=(tpctrack run --backend c); COMP_CWORD=3; "
                              "_tpctrack; echo ${COMPREPLY[*]}'")
                         .out,
                     "cpu cuda\n");
    ASSERT_CONTAINS(shell_ok("tpctrack --version").out, "cpu   device 0: ");
}

START_TEST(a_numbered_folder_after_a_switch_is_an_operand) {
    shell_ok("tpctrack generate 0 --collisions 1 --dndeta 5 && tpctrack run --tracks 0 -o 1 && test -f 1/tracks.0.npz");
    shell_ok("tpctrack run 0 --tracks 0 -o 2 && test ! -e 2/tracks.0.npz");
    ASSERT_CONTAINS(shell_ok("tpctrack trend --keep-order 1 2 -o t").out, "Runs: 2\n");
    ASSERT_CONTAINS(shell_ok("tpctrack trend --keep-order 1 1 2 -o t").out, "Runs: 2\n");
    ASSERT_CONTAINS(shell_ok("rm -r 1 && tpctrack trend --keep-order 1 2 -o t").out, "Runs: 1\n");
}

SUITE(command_line, a_numbered_folder_after_a_switch_is_an_operand, options_reach_their_fields,
      bad_usage_exits_with_2_and_suggests_the_nearest, o2_command_lines_mean_the_same, an_o2_command_line_runs,
      the_asynchronous_pass_tracks_the_block_of_the_first, o2_benchmarks_write_their_tables,
      help_manual_and_completion_cover_every_option)
