#include "sim/full/transport/recorder.hh"

#include <G4Step.hh>
#include <G4VProcess.hh>

#include <algorithm>

namespace {

constexpr double LAST_TIME = 20000 * ns, MAX_TRACK_LENGTH = 20000 * cm;
constexpr double MIN_NEUTRON_ENERGY = 50 * MeV, MIN_PHOTON_ENERGY = 30 * keV;
// Outside these radii a slower electron is tied to a field line that does not lead back into the gas.
constexpr double MIN_ELECTRON_ENERGY = 2 * MeV, NEAR_GAS_FROM_CM = 80, NEAR_GAS_TO_CM = 255;

constexpr double MIP_LOSS = 1.28 * keV; // per cm, in collisions below the 10 keV at which Geant4 takes over
constexpr double MIN_BETA_GAMMA = 0.35; // below it, Geant4's energy loss stands in for the curve
constexpr double MAX_STEP_TURN = 3;

// Primary ionisation relative to a minimum-ionising particle, in ALEPH's form of the Bethe-Bloch curve.
double bethe_bloch(double beta_gamma) {
    const double beta_power = std::pow(beta_gamma / std::hypot(1, beta_gamma), 2.05873);
    return 0.0820172 / beta_power * (9.94795 - beta_power - std::log(8.97292e-05 + std::pow(beta_gamma, -1.65272)));
}

int pdg_of(const G4Track &track) { return std::abs(track.GetDefinition()->GetPDGEncoding()); }

Species species_of(int pdg) {
    switch (pdg) {
    case PDG_ELECTRON: return ELECTRON;
    case PDG_MUON: return OTHER_MUON;
    case PDG_PION: return PION;
    case PDG_KAON: return KAON;
    case PDG_PROTON: return PROTON;
    default: return OTHER;
    }
}

// A positron is left to annihilate.
void stop_trapped_electron(G4Track &track, const G4StepPoint &end, int charge) {
    const double radius = end.GetPosition().perp() / cm;
    const bool near_gas = radius >= NEAR_GAS_FROM_CM && radius <= NEAR_GAS_TO_CM;
    if (track.GetTrackStatus() != fAlive || end.GetKineticEnergy() >= MIN_ELECTRON_ENERGY || near_gas) return;
    track.SetKineticEnergy(0);
    track.SetTrackStatus(charge > 0 ? fStopButAlive : fStopAndKill);
}

} // namespace

void Recorder::begin_particle(const G4Track &track) {
    const G4String origin = track.GetCreatorProcess() ? track.GetCreatorProcess()->GetProcessName() : "";
    current = &particles[track.GetTrackID()];
    current->parent = track.GetParentID();
    current->charge = int(std::lround(track.GetDefinition()->GetPDGCharge()));
    current->birth_radius = track.GetVertexPosition().mag() / cm;
    current->species = species_of(pdg_of(track));
    current->delta_ray = current->species == ELECTRON && origin.find("Ioni") != origin.npos &&
                         track.GetLogicalVolumeAtVertex() == detector.gas;
    const auto parent = particles.find(current->parent);
    if (current->species == OTHER_MUON && origin == "Decay" && parent != particles.end() &&
        parent->second.species >= PION)
        current->species = DECAY_MUON;
    in_leg = false;
}

void Recorder::record_step(const G4Step &step, bool in_gas) {
    const G4StepPoint &start = *step.GetPreStepPoint(), &end = *step.GetPostStepPoint();
    const double length = step.GetStepLength() / cm;
    if (length == 0) return;
    if (!in_leg) {
        if (current->legs.empty()) current->momentum = start.GetMomentum();
        current->legs.push_back(
            {start.GetMomentum().mag() / GeV, {{start.GetPosition() / cm, start.GetGlobalTime() / ns, 0, 0, 0}}});
        in_leg = true;
    }
    const double momentum = (start.GetMomentum().mag() + end.GetMomentum().mag()) / 2;
    const double beta_gamma = momentum / start.GetMass(), charge = current->charge;
    const double bz = solenoid_field((start.GetPosition() + end.GetPosition()) / 2).z();
    const double turn = -charge * CURVATURE_PER_KG * bz / CLHEP::kilogauss * length / (momentum / GeV);
    const double ionisation = !in_gas ? 0
                              : beta_gamma > MIN_BETA_GAMMA
                                  ? charge * charge * bethe_bloch(beta_gamma) * length
                                  : (step.GetTotalEnergyDeposit() - step.GetNonIonizingEnergyDeposit()) / MIP_LOSS;
    std::vector<Point> &points = current->legs.back().points;
    const Point last = points.back();
    points.push_back({end.GetPosition() / cm, end.GetGlobalTime() / ns, last.path + length,
                      last.turn + std::clamp(turn, -MAX_STEP_TURN, MAX_STEP_TURN), last.ionisation + ionisation});
}

void Recorder::UserSteppingAction(const G4Step *step) {
    G4Track &track = *step->GetTrack();
    if (track.GetGlobalTime() > LAST_TIME || track.GetTrackLength() > MAX_TRACK_LENGTH)
        track.SetTrackStatus(fStopAndKill);
    if (track.GetDefinition()->GetPDGCharge() == 0) return;
    if (track.GetCurrentStepNumber() == 1) begin_particle(track);
    const G4LogicalVolume *volume = step->GetPreStepPoint()->GetPhysicalVolume()->GetLogicalVolume();
    if (volume == detector.gas || volume == detector.electrode) {
        record_step(*step, volume == detector.gas);
        return;
    }
    if (current->species == ELECTRON) stop_trapped_electron(track, *step->GetPostStepPoint(), current->charge);
    in_leg = false;
}

G4ClassificationOfNewTrack NeutralFilter::ClassifyNewTrack(const G4Track *track) {
    switch (pdg_of(*track)) {
    case PDG_NU_E:
    case PDG_NU_MU:
    case PDG_NU_TAU: return fKill;
    case PDG_NEUTRON: return track->GetKineticEnergy() < MIN_NEUTRON_ENERGY ? fKill : fUrgent;
    case PDG_PHOTON: return track->GetKineticEnergy() < MIN_PHOTON_ENERGY ? fKill : fUrgent;
    default: return fUrgent;
    }
}
