#include "sim/full/transport/collisions.hh"

#include <G4Event.hh>
#include <G4ParticleTable.hh>

#include "sim/full/transport/units.hh"

namespace {

constexpr double MAX_ETA = 3.5, VERTEX_SIGMA_Z = 5 * cm;
constexpr double MAX_IMPACT_PARAMETER_FM = 15.7;

struct CentralityHooks : Pythia8::HIUserHooks {
    std::shared_ptr<Centrality> centrality;
    bool hasImpactParameterGenerator() const override { return true; }
    std::shared_ptr<Pythia8::ImpactParameterGenerator> impactParameterGenerator() const override { return centrality; }
};

} // namespace

Pythia8::Vec4 Centrality::generate(double &weight) const {
    const double distance = MAX_IMPACT_PARAMETER_FM * std::sqrt(low + (high - low) * rndmPtr->flat());
    const double phi = CLHEP::twopi * rndmPtr->flat();
    weight = 1;
    return {distance * std::cos(phi), distance * std::sin(phi), 0, 0};
}

bool Collisions::start(bool lead, int seed) {
    // Pythia decays what lives less than 1 cm/c, so what it leaves are the primaries as ALICE defines them.
    for (auto line :
         {"Print:quiet = on", "Random:setSeed = on", "ParticleDecays:limitTau0 = on", "ParticleDecays:tau0Max = 10"})
        pythia.readString(line);
    pythia.settings.mode("Random:seed", seed);
    if (!lead) {
        for (auto line : {"Beams:eCM = 13600", "SoftQCD:inelastic = on"}) pythia.readString(line);
        return pythia.init();
    }
    for (auto line : {"Beams:idA = 1000822080", "Beams:idB = 1000822080", "Beams:eCM = 5360", "HeavyIon:SigFitNGen = 0",
                      "HeavyIon:SigFitDefPar = 2.15,17.24,0.33", "HeavyIon:SigFitPrint = off"})
        pythia.readString(line);
    auto hooks = std::make_shared<CentralityHooks>();
    hooks->centrality = centrality;
    pythia.setHIHooks(hooks);
    return pythia.init();
}

void Collisions::GeneratePrimaries(G4Event *event) {
    while (!pythia.next()) continue;
    const Vec vertex(0, 0, VERTEX_SIGMA_Z * pythia.rndm.gauss());
    dndeta = 0;
    for (const Pythia8::Particle &particle : pythia.event) {
        if (!particle.isFinal() || !particle.isVisible() || std::abs(particle.eta()) > MAX_ETA) continue;
        const G4ParticleDefinition *kind = G4ParticleTable::GetParticleTable()->FindParticle(particle.id());
        if (!kind) continue;
        dndeta += particle.isCharged() && std::abs(particle.eta()) < 0.5;
        auto *birth = new G4PrimaryVertex(vertex + Vec(particle.xProd(), particle.yProd(), particle.zProd()) * mm, 0);
        birth->SetPrimary(new G4PrimaryParticle(kind, particle.px() * GeV, particle.py() * GeV, particle.pz() * GeV));
        event->AddPrimaryVertex(birth);
    }
}
