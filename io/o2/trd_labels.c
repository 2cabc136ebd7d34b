#include "io/o2/trd_labels.h"

#include <string.h>

#include "io/input.h"
#include "io/output.h"

enum { VERSION = 1 };

typedef struct {
    char magic[4];
    uint32_t version, count;
} Head;

static Head head_of(const Event *event) { return (Head){{'T', 'R', 'D', 'L'}, VERSION, event->tpc.trd.tracklet_count}; }
String trd_labels_name(const Event *event) { return string_format("trdlabels.%d.dump", event->index); }

bool trd_labels_write(const char *folder, const Event *event, TpcError *error) {
    Output output;
    if (!output_open(&output, path_join(folder, trd_labels_name(event).text).text, error)) return false;
    const Head head = head_of(event);
    fwrite(&head, sizeof head, 1, output.file);
    fwrite(event->truth.tracklet_labels, sizeof *event->truth.tracklet_labels, head.count, output.file);
    return output_commit(&output, error);
}

static bool read_labels(Input *input, Event *event, TpcError *error) {
    const Head expected = head_of(event);
    Head head;
    if (!input_read(input, &head, sizeof head, "the head", error)) return false;
    if (memcmp(head.magic, expected.magic, sizeof head.magic) != 0 || head.version != VERSION)
        return input_fail(input, 0, error, "this is not version %d of a file of TRD labels", VERSION);
    if (head.count != expected.count)
        return input_fail(input, offsetof(Head, count), error, "it has %u labels, but the event has %u tracklets",
                          head.count, expected.count);
    uint32_t *labels = event->truth.tracklet_labels =
        input_array(input, head.count, sizeof *labels, "the labels", error);
    if (!labels) return false;
    for (uint32_t i = 0; i < head.count; i++)
        if (labels[i] != TPC_NONE && labels[i] >= event->truth.particle_count)
            return input_fail(input, sizeof head + i * sizeof *labels, error, "particle %u is not among the event's %u",
                              labels[i], event->truth.particle_count);
    return true;
}

bool trd_labels_read(const char *folder, Event *event, TpcError *error) {
    String path;
    if (!event->tpc.trd.tracklet_count || !event->truth.particles ||
        !input_find(folder, trd_labels_name(event).text, &path))
        return true;
    Input input;
    if (!input_open(&input, path.text, error)) return false;
    const bool ok = read_labels(&input, event, error);
    input_close(&input);
    return ok;
}
