package cluster

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/docker/go-units"

	"dredge/internal/fault"
)

const (
	settingOverhead     = "spark.executor.memoryOverhead"
	settingWorkerMemory = "spark.executorEnv.DREDGE_MEMORY"
	defaultWorkerMemory = "2GiB"
	// Beside the workers, the overhead must hold what Spark itself allows the JVM, and a Python process for each task.
	jvmOverhead    = 384 * units.MiB
	pythonOverhead = 128 * units.MiB
)

// withDefaults puts Dredge's own settings before the given ones, so that those win.
//
// YARN and Kubernetes kill an executor whose processes outgrow its heap and its memory overhead.
// The workers run outside the heap, one for each task at once, so the overhead has to hold them all.
func withDefaults(given []string) ([]string, error) {
	values := map[string]string{}
	for _, setting := range given {
		name, value, _ := strings.Cut(setting, "=")
		values[name] = value
	}
	defaults := []string{"spark.driver.maxResultSize=0", "spark.python.task.killTimeout=100ms"}
	if values[settingOverhead] != "" {
		return append(defaults, given...), nil
	}
	memory, err := units.RAMInBytes(cmp.Or(values[settingWorkerMemory], defaultWorkerMemory))
	if err != nil {
		return nil, fault.Invalid.New("%s must be a size, such as 4GiB", settingWorkerMemory)
	}
	// Both are 1 unless they are set, on the clusters that enforce the overhead. Spark reports a bad one.
	cores, _ := strconv.ParseInt(values["spark.executor.cores"], 10, 32)
	taskCores, _ := strconv.ParseInt(values["spark.task.cpus"], 10, 32)
	workers := max(1, cores/max(1, taskCores))
	overhead := jvmOverhead + workers*(memory+pythonOverhead)
	defaults = append(defaults, fmt.Sprintf("%s=%dm", settingOverhead, overhead/units.MiB))
	return append(defaults, given...), nil
}
