#include "sim/full/transport/detector.hh"

#include <G4ChordFinder.hh>
#include <G4FieldManager.hh>
#include <G4MagneticField.hh>
#include <G4NistManager.hh>
#include <G4PVPlacement.hh>
#include <G4Track.hh>
#include <G4TransportationManager.hh>
#include <G4Tubs.hh>
#include <G4UserLimits.hh>

#include <algorithm>
#include <vector>

#include "sim/solenoid.h"

Vec solenoid_field(const Vec &at) {
    const double x = at.x() / cm, y = at.y() / cm, z = at.z() / cm;
    Vec field;
    for (int axis = 0; axis < 3; axis++) {
        const double *k = SOLENOID_FIT[axis];
        field[axis] = BZ_KG * CLHEP::kilogauss *
                      (k[0] + x * (k[1] + k[4] * x + k[5] * y + k[6] * z) + y * (k[2] + k[7] * y + k[8] * z) +
                       z * (k[3] + k[9] * z));
    }
    return field;
}

namespace {

struct Solenoid : G4MagneticField {
    void GetFieldValue(const double at[4], double *values) const override {
        const Vec field = solenoid_field({at[0], at[1], at[2]});
        for (int axis = 0; axis < 3; axis++) values[axis] = field[axis];
    }
};

// Steps in the gas are short enough to be arcs of a helix.
struct ShortSteps : G4UserLimits {
    static constexpr double MAX_TURN = 1.5, MIN_CM = 0.2, MAX_CM = 6;
    double GetMaxAllowedStep(const G4Track &track) override {
        return std::clamp(MAX_TURN * track.GetMomentum().mag() / GeV / (CURVATURE_PER_KG * std::abs(BZ_KG)), MIN_CM,
                          MAX_CM) *
               cm;
    }
};

G4Material *standard(const char *name) { return G4NistManager::Instance()->FindOrBuildMaterial(name); }

// The density is in g/cm^3.
G4Material *mixture(const char *name, double density, const std::vector<std::pair<const char *, double>> &by_mass) {
    auto *material = new G4Material(name, density * CLHEP::g / CLHEP::cm3, int(by_mass.size()));
    for (auto [element, share] : by_mass)
        material->AddElement(G4NistManager::Instance()->FindOrBuildElement(element), share);
    return material;
}

struct Materials {
    G4Material *aluminium = standard("G4_Al");
    G4Material *plastic = standard("G4_POLYCARBONATE");
    G4Material *gas = mixture("Ne-CO2-N2 90-10-5", 0.951e-3, {{"Ne", .758}, {"O", .1335}, {"C", .05}, {"N", .0585}});
    G4Material *stave = mixture("stave", 1.6, {{"C", .55}, {"O", .17}, {"H", .03}, {"Si", .1}, {"Al", .15}});
    G4Material *cables = mixture("cables", 2.0, {{"C", .5}, {"O", .15}, {"H", .05}, {"Cu", .3}});
    G4Material *laminate = mixture("laminate", 1.7, {{"C", .4}, {"O", .34}, {"H", .04}, {"Si", .22}});
    G4Material *outer =
        mixture("TRD and TOF", 0.115, {{"C", .35}, {"O", .27}, {"H", .04}, {"Si", .16}, {"Al", .13}, {"Cu", .05}});
};

struct Range {
    double low, high;
};

G4LogicalVolume *tube(G4LogicalVolume *mother, G4Material *material, Range r, Range z, Vec axis = {}) {
    auto *solid = new G4Tubs("tube", r.low * cm, r.high * cm, (z.high - z.low) / 2 * cm, 0, CLHEP::twopi);
    auto *volume = new G4LogicalVolume(solid, material, material->GetName());
    if (mother)
        new G4PVPlacement(nullptr, (axis + Vec(0, 0, (z.low + z.high) / 2)) * cm, volume, material->GetName(), mother,
                          false, 0);
    return volume;
}

// Shells and discs are given by their thickness in percent of a radiation length, and lie on both sides of z = 0.
double thickness(G4Material *material, double percent) { return percent / 100 * material->GetRadlen() / cm; }

void shell(G4LogicalVolume *world, G4Material *material, double percent, double radius, Range z) {
    const Range r = {radius, radius + thickness(material, percent)};
    tube(world, material, r, {z.low > 0 ? z.low : -z.high, z.high});
    if (z.low > 0) tube(world, material, r, {-z.high, -z.low});
}

void discs(G4LogicalVolume *world, G4Material *material, double percent, Range r, double z) {
    tube(world, material, r, {z, z + thickness(material, percent)});
    tube(world, material, r, {-z - thickness(material, percent), -z});
}

void build_inner_tracker(G4LogicalVolume *world, const Materials &made_of) {
    shell(world, standard("G4_Be"), 0.22, 1.82, {0, 370}); // the beam pipe
    // inner, middle and outer layers
    for (double radius : {2.3, 3.1, 3.9}) shell(world, made_of.stave, 0.36, radius, {0, 14});
    for (double radius : {19.6, 24.5}) shell(world, made_of.stave, 1.1, radius, {0, 42});
    for (double radius : {34.4, 39.3}) shell(world, made_of.stave, 1.1, radius, {0, 74});
    // supports
    shell(world, made_of.stave, 0.2, 5, {0, 16});
    shell(world, made_of.stave, 0.5, 47, {0, 250});
    shell(world, made_of.stave, 0.4, 54, {0, 250});
    // end wheels and services
    discs(world, made_of.cables, 2, {2.2, 4.8}, 15);
    discs(world, made_of.cables, 1.5, {5, 16}, 35);
    discs(world, made_of.cables, 4, {18, 28}, 44);
    discs(world, made_of.cables, 4, {29, 45}, 76);
    shell(world, made_of.cables, 2, 28.2, {46, 250});
    shell(world, made_of.cables, 4, 45.2, {78, 250});
}

// Returns the gas that is read out.
G4LogicalVolume *build_tpc(G4LogicalVolume *world, const Materials &made_of) {
    constexpr Range DRIFT = {-250, 250}, ROD = {1.8, 2.2}, ROD_Z = {-249.9, 249.9};
    // the inner vessel with its cones, and the inner field cage
    shell(world, made_of.laminate, 0.6, 60.7, {0, 74});
    shell(world, made_of.aluminium, 3.4, 63, {74, 250});
    shell(world, made_of.laminate, 0.75, 78, {0, 94});
    shell(world, made_of.laminate, 1.1, 78, {94, 250});

    G4LogicalVolume *inner_gas = tube(world, made_of.gas, {78.8, 83.5}, DRIFT);
    G4LogicalVolume *outer_gas = tube(world, made_of.gas, {251.5, 258}, DRIFT);
    for (int sector = 0; sector < 18; sector++) { // the rods that hold the field strips stand between the sectors
        const Vec outward(std::cos(sector * CLHEP::pi / 9), std::sin(sector * CLHEP::pi / 9), 0);
        tube(inner_gas, made_of.plastic, ROD, ROD_Z, 81.2 * outward);
        tube(outer_gas, made_of.plastic, ROD, ROD_Z, 254.2 * outward);
    }
    return tube(world, made_of.gas, {83.5, 251.5}, DRIFT);
}

void build_surroundings(G4LogicalVolume *world, const Materials &made_of) {
    // the outer field cage and vessel
    shell(world, made_of.laminate, 0.8, 258, {0, 250});
    shell(world, made_of.laminate, 1.3, 276, {0, 250});
    // end plates
    discs(world, made_of.laminate, 4, {79, 258}, 250);
    discs(world, made_of.aluminium, 20, {70, 278}, 253);
    discs(world, made_of.cables, 15, {84, 250}, 270);
    tube(world, made_of.outer, {295, 400}, {-370, 370}); // 45% of a radiation length
}

} // namespace

G4VPhysicalVolume *Detector::Construct() {
    const Materials made_of;
    G4LogicalVolume *world = tube(nullptr, standard("G4_AIR"), {0, 401}, {-371, 371});
    build_inner_tracker(world, made_of);
    gas = build_tpc(world, made_of);
    electrode = tube(gas, standard("G4_MYLAR"), {83.5, 251.5}, {-0.00115, 0.00115});
    gas->SetUserLimits(new ShortSteps);
    build_surroundings(world, made_of);
    return new G4PVPlacement(nullptr, {}, world, "world", nullptr, false, 0);
}

void Detector::ConstructSDandField() {
    G4FieldManager *manager = G4TransportationManager::GetTransportationManager()->GetFieldManager();
    auto *field = new Solenoid;
    manager->SetDetectorField(field);
    manager->CreateChordFinder(field);
    manager->GetChordFinder()->SetDeltaChord(2 * mm);
    manager->SetDeltaIntersection(0.005 * mm);
}
