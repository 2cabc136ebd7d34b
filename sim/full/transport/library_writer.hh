// Codes recorded collisions as sim/full/library_format.h describes.
#pragma once

#include <zlib.h>

#include <string>

#include "sim/full/library_format.h"
#include "sim/full/transport/recorder.hh"

class LibraryWriter {
  public:
    LibraryWriter();
    // Returns the number of particles that were kept.
    size_t add_collision(Particles particles, int dndeta);
    // A failure shows in gzclose.
    void write(gzFile file) const;

  private:
    std::string columns[LIBRARY_COLUMNS];

    void put(long value, LibraryColumn column = COLUMN_GENERAL);
    void put_rounded(const Vec &vector);
    void put_leg(const Leg &leg);
    void put_particle(const Particle &particle);
};
