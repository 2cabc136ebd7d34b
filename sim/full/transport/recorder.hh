// Records the steps of charged particles in the gas, and ends particles that cannot matter there.
#pragma once

#include <G4UserStackingAction.hh>
#include <G4UserSteppingAction.hh>

#include <map>
#include <vector>

#include "sim/full/transport/detector.hh"

// From ELECTRON on these are O2's numbers. A decay muon comes from a pion or a kaon.
enum Species { OTHER_MUON = -2, OTHER, ELECTRON, DECAY_MUON, PION, KAON, PROTON };

struct Point {
    Vec position;
    double time_ns;
    double path, turn, ionisation; // sums from the start of the leg; the last is in cm of a minimum-ionising track
};

// One stay in the gas.
struct Leg {
    double momentum;
    std::vector<Point> points;
};

struct Particle {
    int parent = 0; // 0 for a primary
    int charge = 0, species = OTHER;
    bool delta_ray = false; // born in the gas
    double birth_radius = 0;
    Vec momentum; // where its first leg starts, in Geant4's units
    std::vector<Leg> legs;
};

// By Geant4's track number, in which a parent precedes its daughters.
using Particles = std::map<int, Particle>;

class Recorder : public G4UserSteppingAction {
  public:
    Particles particles;

    explicit Recorder(const Detector &detector) : detector(detector) {}
    void UserSteppingAction(const G4Step *step) override;

  private:
    const Detector &detector;
    Particle *current = nullptr;
    bool in_leg = false;

    void begin_particle(const G4Track &track);
    void record_step(const G4Step &step, bool in_gas);
};

struct NeutralFilter : G4UserStackingAction {
    G4ClassificationOfNewTrack ClassifyNewTrack(const G4Track *track) override;
};
