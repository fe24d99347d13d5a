package cluster

import (
	"slices"
	"strings"
	"testing"
)

func TestOverheadHoldsTheWorkers(t *testing.T) {
	for given, want := range map[string]string{
		"":                       "2560m",
		"spark.executor.cores=4": "9088m",
		"spark.executor.cores=4 spark.task.cpus=2 spark.executorEnv.DREDGE_MEMORY=512MiB": "1664m",
		"spark.executor.cores=4 spark.executor.memoryOverhead=1g":                         "1g",
	} {
		settings, err := withDefaults(strings.Fields(given))
		settings = slices.DeleteFunc(settings, func(s string) bool { return !strings.HasPrefix(s, settingOverhead) })
		if err != nil || !slices.Equal(settings, []string{settingOverhead + "=" + want}) {
			t.Errorf("%q gives %v, %v", given, settings, err)
		}
	}
	if _, err := withDefaults([]string{settingWorkerMemory + "=lots"}); err == nil {
		t.Error("a size of lots was accepted")
	}
}
