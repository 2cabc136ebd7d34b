// Collisions from Pythia 8: inelastic pp at 13.6 TeV (Monash), or Pb-Pb at 5.36 TeV (Angantyr).
#pragma once

#include <G4VUserPrimaryGeneratorAction.hh>
#include <Pythia8/HeavyIons.h>
#include <Pythia8/Pythia.h>

// Impact parameters from one slice of the Pb-Pb cross-section, so that few collisions make a minimum-bias mix.
struct Centrality : Pythia8::ImpactParameterGenerator {
    double low = 0, high = 1;
    Pythia8::Vec4 generate(double &weight) const override;
};

struct Collisions : G4VUserPrimaryGeneratorAction {
    Pythia8::Pythia pythia{"", false};
    std::shared_ptr<Centrality> centrality = std::make_shared<Centrality>();
    int dndeta = 0; // of the last collision

    bool start(bool lead, int seed);
    void GeneratePrimaries(G4Event *event) override;
};
