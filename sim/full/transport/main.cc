// tpctrack_transport: carries Pythia 8 collisions through a simple ALICE with Geant4, and stores them as a library for
// `tpctrack generate --library`.
#include <FTFP_BERT.hh>
#include <G4EmParameters.hh>
#include <G4HadronicParameters.hh>
#include <G4ProductionCutsTable.hh>
#include <G4RunManager.hh>
#include <G4StepLimiterPhysics.hh>

#include <unistd.h>

#include <charconv>
#include <utility>

#include "sim/full/transport/collisions.hh"
#include "sim/full/transport/library_writer.hh"

#include <jansson.h>
extern "C" {
#include "io/output.h"
}

namespace {

constexpr int MAX_COLLISIONS = 100000, MAX_SEED = 900000000; // the latter is Pythia's
constexpr double DELTA_RAY_THRESHOLD = 10 * keV;

struct Request {
    const char *path;
    bool lead;
    int collisions, seed;
};

bool parse_count(std::string_view text, int max, int &value) {
    const auto [end, fault] = std::from_chars(text.begin(), text.end(), value);
    return fault == std::errc() && end == text.end() && value >= 1 && value <= max;
}

bool parse(int count, char **words, Request &request, TpcError *error) {
    const std::string_view system = count == 5 ? words[2] : "";
    if (system != "pp" && system != "pbpb")
        return tpc_fail(error, TPC_BAD_INPUT, "usage: tpctrack_transport FILE pp|pbpb COLLISIONS SEED");
    request.path = words[1];
    request.lead = system == "pbpb";
    return (parse_count(words[3], MAX_COLLISIONS, request.collisions) &&
            parse_count(words[4], MAX_SEED, request.seed)) ||
           tpc_fail(error, TPC_BAD_INPUT, "COLLISIONS must be from 1 to %d, and SEED from 1 to %d", MAX_COLLISIONS,
                    MAX_SEED);
}

G4VModularPhysicsList *physics_list() {
    auto *physics = new FTFP_BERT(0);
    physics->RegisterPhysics(new G4StepLimiterPhysics);
    physics->SetDefaultCutValue(1 * mm); // in the gas this is less than the threshold, which then applies
    G4ProductionCutsTable::GetProductionCutsTable()->SetEnergyRange(DELTA_RAY_THRESHOLD, 100 * GeV);
    G4EmParameters::Instance()->SetVerbose(0);
    G4HadronicParameters::Instance()->SetVerboseLevel(0);
    return physics;
}

// The run manager owns what it is given, and lasts as long as the process.
bool simulate(const Request &request, LibraryWriter &library, TpcError *error) {
    G4Random::setTheSeed(request.seed);
    auto *run = new G4RunManager;
    auto *detector = new Detector;
    auto *physics = physics_list();
    run->SetUserInitialization(detector);
    run->SetUserInitialization(physics);
    auto *collisions = new Collisions;
    if (!collisions->start(request.lead, request.seed))
        return tpc_fail(error, TPC_NO_RESOURCE, "Pythia did not start; PYTHIA8DATA must name its folder xmldoc");
    auto *recorder = new Recorder(*detector);
    run->SetUserAction(collisions);
    run->SetUserAction(recorder);
    run->SetUserAction(new NeutralFilter);
    run->Initialize();
    for (int i = 0; i < request.collisions; i++) { // Pb-Pb collisions go from central to peripheral
        collisions->centrality->low = double(i) / request.collisions;
        collisions->centrality->high = double(i + 1) / request.collisions;
        run->BeamOn(1);
        const size_t kept = library.add_collision(std::exchange(recorder->particles, {}), collisions->dndeta);
        std::printf("collision %d: dN/deta %d, %zu particles\n", i, collisions->dndeta, kept);
        std::fflush(stdout);
    }
    return true;
}

bool save(const LibraryWriter &library, Output &output, TpcError *error) {
    const gzFile file = gzdopen(dup(fileno(output.file)), "wb9");
    if (file) library.write(file);
    return gzclose(file) == Z_OK ? output_commit(&output, error) : fail_on_file(error, "write", output.path.text);
}

} // namespace

int main(int count, char **words) {
    TpcError error;
    Request request = {};
    Output output = {};
    LibraryWriter library;
    if (parse(count, words, request, &error) && output_open(&output, request.path, &error) &&
        simulate(request, library, &error) && save(library, output, &error))
        return 0;
    if (output.file) output_discard(&output);
    std::fprintf(stderr, "tpctrack_transport: %s\n", error.message);
    return error.status;
}
