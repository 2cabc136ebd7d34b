// A simple ALICE: cylinders and discs of about the right thickness, in the solenoid's field. On reaching the gas, a
// central track has crossed about 8.5% of a radiation length.
#pragma once

#include <G4LogicalVolume.hh>
#include <G4VUserDetectorConstruction.hh>

#include "sim/full/transport/units.hh"

// In Geant4's units.
Vec solenoid_field(const Vec &at);

struct Detector : G4VUserDetectorConstruction {
    G4LogicalVolume *gas = nullptr; // the part that is read out
    G4LogicalVolume *electrode = nullptr;

    G4VPhysicalVolume *Construct() override;
    void ConstructSDandField() override;
};
