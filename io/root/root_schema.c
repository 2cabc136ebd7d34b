/* The file's "streamer info": the members of every class that a histogram or a tree is made of, as ROOT 6.24 lays them
 * out. Versions, checksums and type codes are ROOT's. With them a later ROOT converts what has changed since. */
#include "io/root/root_buffer.h"

#include <string.h>

#include "io/string_value.h"

typedef enum {
    BASE,
    SHORT,
    UNSIGNED_SHORT,
    INT,
    UNSIGNED,
    FLOAT,
    DOUBLE,
    BOOL,
    BITS,
    COUNTER,
    DOUBLES,
    STRING,
    ARRAY,
    AXIS,
    OWNED_LIST,
    LIST,
    HASH_LIST,
    ERROR_OPTION,
    OVERFLOW_OPTION,
    ERROR_MODE,
    CHAR,
    BYTE,
    LONG,
    INTS,
    LONGS,
    INT_ARRAY,
    FEATURES,
    OBJECTS,
    INDEX,
    BRANCH_REF,
    LEAF,
} Type;

static const struct {
    const char *name, *element_class;
    uint32_t code, size;
} TYPES[] = {
    [BASE] = {"BASE", "TStreamerBase", 0, 0},
    [SHORT] = {"short", "TStreamerBasicType", 2, 2},
    [UNSIGNED_SHORT] = {"unsigned short", "TStreamerBasicType", 12, 2},
    [INT] = {"int", "TStreamerBasicType", 3, 4},
    [UNSIGNED] = {"unsigned int", "TStreamerBasicType", 13, 4},
    [FLOAT] = {"float", "TStreamerBasicType", 5, 4},
    [DOUBLE] = {"double", "TStreamerBasicType", 8, 8},
    [BOOL] = {"bool", "TStreamerBasicType", 18, 1},
    [BITS] = {"unsigned int", "TStreamerBasicType", 15, 4},
    [COUNTER] = {"int", "TStreamerBasicType", 6, 4},
    [DOUBLES] = {"double*", "TStreamerBasicPointer", 48, 8},
    [STRING] = {"TString", "TStreamerString", 65, 24},
    [ARRAY] = {"TArrayD", "TStreamerObjectAny", 62, 24},
    [AXIS] = {"TAxis", "TStreamerObject", 61, 216},
    [OWNED_LIST] = {"TList*", "TStreamerObjectPointer", 63, 8},
    [LIST] = {"TList*", "TStreamerObjectPointer", 64, 8},
    [HASH_LIST] = {"THashList*", "TStreamerObjectPointer", 64, 8},
    [ERROR_OPTION] = {"TH1::EBinErrorOpt", "TStreamerBasicType", 3, 4},
    [OVERFLOW_OPTION] = {"TH1::EStatOverflows", "TStreamerBasicType", 3, 4},
    [ERROR_MODE] = {"EErrorType", "TStreamerBasicType", 3, 4},
    [CHAR] = {"char", "TStreamerBasicType", 1, 1},
    [BYTE] = {"unsigned char", "TStreamerBasicType", 11, 1},
    [LONG] = {"Long64_t", "TStreamerBasicType", 16, 8},
    [INTS] = {"int*", "TStreamerBasicPointer", 43, 4},
    [LONGS] = {"Long64_t*", "TStreamerBasicPointer", 56, 8},
    [INT_ARRAY] = {"TArrayI", "TStreamerObjectAny", 62, 24},
    [FEATURES] = {"ROOT::TIOFeatures", "TStreamerObjectAny", 62, 1},
    [OBJECTS] = {"TObjArray", "TStreamerObject", 61, 64},
    [INDEX] = {"TVirtualIndex*", "TStreamerObjectPointer", 64, 8},
    [BRANCH_REF] = {"TBranchRef*", "TStreamerObjectPointer", 64, 8},
    [LEAF] = {"TLeaf*", "TStreamerObjectPointer", 64, 8},
};

typedef struct {
    Type type;
    const char *name;
} Member;

typedef struct {
    const char *name;
    uint32_t version, checksum;
    Member members[34]; /* they end at the first without a name */
} Class;

/* clang-format off */
static const Class CLASSES[] = {
    {"TH1D", 3, 0xf9b1569f, {{BASE, "TH1"}, {BASE, "TArrayD"}}},
    {"TProfile", 7, 0x4bedee54, {{BASE, "TH1D"}, {ARRAY, "fBinEntries"}, {ERROR_MODE, "fErrorMode"}, {DOUBLE, "fYmin"},
        {DOUBLE, "fYmax"}, {DOUBLE, "fTsumwy"}, {DOUBLE, "fTsumwy2"}, {ARRAY, "fBinSumw2"}}},
    {"TH2D", 4, 0x7fba82f0, {{BASE, "TH2"}, {BASE, "TArrayD"}}},
    {"TH2", 5, 0x0182347f, {{BASE, "TH1"}, {DOUBLE, "fScalefactor"}, {DOUBLE, "fTsumwy"}, {DOUBLE, "fTsumwy2"},
        {DOUBLE, "fTsumwxy"}}},
    {"TH1", 8, 0x1c3740c4, {{BASE, "TNamed"}, {BASE, "TAttLine"}, {BASE, "TAttFill"}, {BASE, "TAttMarker"},
        {INT, "fNcells"}, {AXIS, "fXaxis"}, {AXIS, "fYaxis"}, {AXIS, "fZaxis"}, {SHORT, "fBarOffset"},
        {SHORT, "fBarWidth"}, {DOUBLE, "fEntries"}, {DOUBLE, "fTsumw"}, {DOUBLE, "fTsumw2"}, {DOUBLE, "fTsumwx"},
        {DOUBLE, "fTsumwx2"}, {DOUBLE, "fMaximum"}, {DOUBLE, "fMinimum"}, {DOUBLE, "fNormFactor"}, {ARRAY, "fContour"},
        {ARRAY, "fSumw2"}, {STRING, "fOption"}, {OWNED_LIST, "fFunctions"}, {COUNTER, "fBufferSize"},
        {DOUBLES, "fBuffer"}, {ERROR_OPTION, "fBinStatErrOpt"}, {OVERFLOW_OPTION, "fStatOverflows"}}},
    {"TNamed", 1, 0xdfb74a3c, {{BASE, "TObject"}, {STRING, "fName"}, {STRING, "fTitle"}}},
    {"TObject", 1, 0x901bc02d, {{UNSIGNED, "fUniqueID"}, {BITS, "fBits"}}},
    {"TAttLine", 2, 0x94074549, {{SHORT, "fLineColor"}, {SHORT, "fLineStyle"}, {SHORT, "fLineWidth"}}},
    {"TAttFill", 2, 0xffd92a92, {{SHORT, "fFillColor"}, {SHORT, "fFillStyle"}}},
    {"TAttMarker", 2, 0x291d8bec, {{SHORT, "fMarkerColor"}, {SHORT, "fMarkerStyle"}, {FLOAT, "fMarkerSize"}}},
    {"TAxis", 10, 0x5a496e70, {{BASE, "TNamed"}, {BASE, "TAttAxis"}, {INT, "fNbins"}, {DOUBLE, "fXmin"},
        {DOUBLE, "fXmax"}, {ARRAY, "fXbins"}, {INT, "fFirst"}, {INT, "fLast"}, {UNSIGNED_SHORT, "fBits2"},
        {BOOL, "fTimeDisplay"}, {STRING, "fTimeFormat"}, {HASH_LIST, "fLabels"}, {LIST, "fModLabs"}}},
    {"TAttAxis", 4, 0x5c6fff3e, {{INT, "fNdivisions"}, {SHORT, "fAxisColor"}, {SHORT, "fLabelColor"},
        {SHORT, "fLabelFont"}, {FLOAT, "fLabelOffset"}, {FLOAT, "fLabelSize"}, {FLOAT, "fTickLength"},
        {FLOAT, "fTitleOffset"}, {FLOAT, "fTitleSize"}, {SHORT, "fTitleColor"}, {SHORT, "fTitleFont"}}},
    {"THashList", 0, 0xcc7e49c1, {{BASE, "TList"}}},
    {"TList", 5, 0x69c5c3bb, {{BASE, "TSeqCollection"}}},
    {"TSeqCollection", 0, 0xfc6c3bc6, {{BASE, "TCollection"}}},
    {"TCollection", 3, 0x57e3cb9c, {{BASE, "TObject"}, {STRING, "fName"}, {INT, "fSize"}}},
    {"TString", 2, 0x00017419, {{0}}},
    /* The rest are for trees alone. */
    {"TTree", 20, 0x7264e07f, {{BASE, "TNamed"}, {BASE, "TAttLine"}, {BASE, "TAttFill"}, {BASE, "TAttMarker"},
        {LONG, "fEntries"}, {LONG, "fTotBytes"}, {LONG, "fZipBytes"}, {LONG, "fSavedBytes"}, {LONG, "fFlushedBytes"},
        {DOUBLE, "fWeight"}, {INT, "fTimerInterval"}, {INT, "fScanField"}, {INT, "fUpdate"},
        {INT, "fDefaultEntryOffsetLen"}, {COUNTER, "fNClusterRange"}, {LONG, "fMaxEntries"}, {LONG, "fMaxEntryLoop"},
        {LONG, "fMaxVirtualSize"}, {LONG, "fAutoSave"}, {LONG, "fAutoFlush"}, {LONG, "fEstimate"},
        {LONGS, "fClusterRangeEnd"}, {LONGS, "fClusterSize"}, {FEATURES, "fIOFeatures"}, {OBJECTS, "fBranches"},
        {OBJECTS, "fLeaves"}, {LIST, "fAliases"}, {ARRAY, "fIndexValues"}, {INT_ARRAY, "fIndex"}, {INDEX, "fTreeIndex"},
        {LIST, "fFriends"}, {LIST, "fUserInfo"}, {BRANCH_REF, "fBranchRef"}}},
    {"TBranch", 13, 0x10978aac, {{BASE, "TNamed"}, {BASE, "TAttFill"}, {INT, "fCompress"}, {INT, "fBasketSize"},
        {INT, "fEntryOffsetLen"}, {INT, "fWriteBasket"}, {LONG, "fEntryNumber"}, {FEATURES, "fIOFeatures"},
        {INT, "fOffset"}, {COUNTER, "fMaxBaskets"}, {INT, "fSplitLevel"}, {LONG, "fEntries"}, {LONG, "fFirstEntry"},
        {LONG, "fTotBytes"}, {LONG, "fZipBytes"}, {OBJECTS, "fBranches"}, {OBJECTS, "fLeaves"}, {OBJECTS, "fBaskets"},
        {INTS, "fBasketBytes"}, {LONGS, "fBasketEntry"}, {LONGS, "fBasketSeek"}, {STRING, "fFileName"}}},
    {"TLeaf", 2, 0x6d1e8152, {{BASE, "TNamed"}, {INT, "fLen"}, {INT, "fLenType"}, {INT, "fOffset"}, {BOOL, "fIsRange"},
        {BOOL, "fIsUnsigned"}, {LEAF, "fLeafCount"}}},
    {"TLeafF", 1, 0x3add9d72, {{BASE, "TLeaf"}, {FLOAT, "fMinimum"}, {FLOAT, "fMaximum"}}},
    {"TLeafI", 1, 0x7e6aae19, {{BASE, "TLeaf"}, {INT, "fMinimum"}, {INT, "fMaximum"}}},
    {"TLeafB", 1, 0x0f1e4b5e, {{BASE, "TLeaf"}, {CHAR, "fMinimum"}, {CHAR, "fMaximum"}}},
    {"ROOT::TIOFeatures", 1, ROOT_FEATURES_CHECKSUM, {{BYTE, "fIOBits"}}},
};
/* clang-format on */
enum { CLASS_COUNT = sizeof CLASSES / sizeof *CLASSES };

/* The one base class that serialises itself, and so has no description. */
static const Class ARRAY_CLASS = {"TArrayD", 1, 0x7139ef34, {{0}}};

static const Class *class_named(const char *name) {
    for (int i = 0; i < CLASS_COUNT; i++)
        if (!strcmp(CLASSES[i].name, name)) return &CLASSES[i];
    return &ARRAY_CLASS;
}

static uint32_t type_code(const Member *member) {
    if (member->type == BASE && !strcmp(member->name, "TObject")) return 66;
    if (member->type == BASE && !strcmp(member->name, "TNamed")) return 67;
    return TYPES[member->type].code;
}

static void put_member(RootBuffer *buffer, const Class *owner, const Member *member) {
    const Class *base = member->type == BASE ? class_named(member->name) : NULL;
    const size_t pointer = root_begin_pointer(buffer, TYPES[member->type].element_class);
    const size_t start = root_begin(buffer, base ? 3 : 2), element = root_begin(buffer, 4);
    const Member *counter = NULL; /* of an array: the last one before it */
    for (const Member *other = owner->members; other < member; other++)
        if (other->type == COUNTER && (member->type == DOUBLES || member->type == INTS || member->type == LONGS))
            counter = other;
    /* ROOT reads a pointer's nature from the comment: an array with its counter, or never null. */
    const String comment =
        counter ? string_format("[%s]", counter->name) : string_format("%s", member->type == OWNED_LIST ? "->" : "");
    root_put_named(buffer, member->name, comment.text, 0);
    root_put_integer(buffer, 4, type_code(member));
    root_put_integer(buffer, 4, TYPES[member->type].size);
    root_put_integer(buffer, 8, 0); /* not an array: no length, no dimensions */
    for (int i = 0; i < 5; i++) root_put_integer(buffer, 4, i == 1 && base ? base->checksum : 0);
    root_put_string(buffer, TYPES[member->type].name);
    root_end(buffer, element);
    if (base) root_put_integer(buffer, 4, base->version);
    if (counter) {
        root_put_integer(buffer, 4, owner->version);
        root_put_string(buffer, counter->name);
        root_put_string(buffer, owner->name);
    }
    root_end(buffer, start);
    root_end(buffer, pointer);
}

static void put_class(RootBuffer *buffer, const Class *described) {
    size_t count = 0;
    while (described->members[count].name) count++;
    const size_t pointer = root_begin_pointer(buffer, "TStreamerInfo"), start = root_begin(buffer, 9);
    root_put_named(buffer, described->name, "", 0);
    root_put_integer(buffer, 4, described->checksum);
    root_put_integer(buffer, 4, described->version);
    const size_t array_pointer = root_begin_pointer(buffer, "TObjArray"), array = root_begin_array(buffer, count);
    for (size_t i = 0; i < count; i++) put_member(buffer, described, &described->members[i]);
    root_end(buffer, array);
    root_end(buffer, array_pointer);
    root_end(buffer, start);
    root_end(buffer, pointer);
}

void root_put_schema(RootBuffer *buffer, RootSchema schema) {
    const size_t count = schema == ROOT_TREES ? CLASS_COUNT : (size_t)(class_named("TTree") - CLASSES);
    const size_t start = root_begin_list(buffer, count);
    for (size_t i = 0; i < count; i++) {
        put_class(buffer, &CLASSES[i]);
        root_put_string(buffer, "");
    }
    root_end(buffer, start);
}
