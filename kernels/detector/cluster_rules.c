/* Which O2's rules the cluster finder follows. */
#include "context/context.h"

TpcClusterRules tpc_cluster_rules(const TpcDetector *detector, const TpcSettings *settings) {
    if (!settings || settings->cluster_rules == RULES_OF_DATA_SET) return detector->cluster_rules;
    return (TpcClusterRules)(settings->cluster_rules - FIRST_NAMED_RULES);
}

const char *tpc_cluster_rules_name(TpcClusterRules rules) {
    return rules == TPC_RULES_OF_2024 ? "of_2024" : rules == TPC_RULES_OF_2025 ? "of_2025" : "later";
}
