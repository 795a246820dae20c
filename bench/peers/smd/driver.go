// Asks structured-merge-diff whether applying each body would change its live object, and reports the CPU time.
// The job comes as JSON on standard input. Reading it is not timed.
package main

import (
	"bytes"
	"encoding/json"
	"log"
	"os"
	"runtime"
	"syscall"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v4/merge"
	"sigs.k8s.io/structured-merge-diff/v4/typed"
)

type job struct {
	Schema      json.RawMessage
	Manager     string
	Repetitions int
	Pairs       []pair
}

type pair struct {
	Type          string
	Live, Body    map[string]any
	ManagedFields []struct {
		Manager, Operation string
		FieldsV1           json.RawMessage
	}
}

type report struct {
	CPUMs   []float64 `json:"cpuMs"`
	Changed []bool    `json:"changed"`
}

// Every object is read and written in one version, so nothing needs converting.
const version = fieldpath.APIVersion("only")

type oneVersion struct{}

func (oneVersion) Convert(object *typed.TypedValue, _ fieldpath.APIVersion) (*typed.TypedValue, error) {
	return object, nil
}

func (oneVersion) IsMissingVersionError(error) bool { return false }

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func wouldChange(parser *typed.Parser, manager string, p pair) bool {
	live, err := parser.Type(p.Type).FromUnstructured(p.Live)
	check(err)
	body, err := parser.Type(p.Type).FromUnstructured(p.Body)
	check(err)
	managers := fieldpath.ManagedFields{}
	for _, entry := range p.ManagedFields {
		fields := fieldpath.NewSet()
		check(fields.FromJSON(bytes.NewReader(entry.FieldsV1)))
		managers[entry.Manager] = fieldpath.NewVersionedSet(fields, version, entry.Operation == "Apply")
	}
	updater := merge.Updater{Converter: oneVersion{}}
	merged, _, err := updater.Apply(live, body, version, managers, manager, true)
	check(err)
	return merged != nil
}

func cpuMs() float64 {
	var usage syscall.Rusage
	check(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return float64(usage.Utime.Nano()+usage.Stime.Nano()) / 1e6
}

func main() {
	// As on the JavaScript side, one thread does both the work and the garbage collection.
	runtime.GOMAXPROCS(1)
	var work job
	check(json.NewDecoder(os.Stdin).Decode(&work))
	parser, err := typed.NewParser(typed.YAMLObject(work.Schema))
	check(err)

	result := report{Changed: make([]bool, len(work.Pairs))}
	for run := 0; run < work.Repetitions; run++ {
		runtime.GC()
		started := cpuMs()
		for index, p := range work.Pairs {
			result.Changed[index] = wouldChange(parser, work.Manager, p)
		}
		result.CPUMs = append(result.CPUMs, cpuMs()-started)
	}
	check(json.NewEncoder(os.Stdout).Encode(result))
}
