// What all parts of tpctrack_transport share. Geant4's quantities carry its units; plain numbers are in cm and GeV/c.
#pragma once

#include <CLHEP/Units/PhysicalConstants.h>
#include <CLHEP/Units/SystemOfUnits.h>
#include <G4ThreeVector.hh>

using CLHEP::cm, CLHEP::GeV, CLHEP::keV, CLHEP::MeV, CLHEP::mm, CLHEP::ns;
using Vec = G4ThreeVector;

constexpr double BZ_KG = -5.00668;
constexpr double CURVATURE_PER_KG = 0.000299792458; // in 1/cm, at 1 GeV/c

enum Pdg {
    PDG_ELECTRON = 11,
    PDG_NU_E,
    PDG_MUON,
    PDG_NU_MU,
    PDG_NU_TAU = 16,
    PDG_PHOTON = 22,
    PDG_PION = 211,
    PDG_KAON = 321,
    PDG_NEUTRON = 2112,
    PDG_PROTON = 2212
};
