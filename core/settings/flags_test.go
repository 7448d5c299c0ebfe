package settings_test

import (
	"io"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/outrigger-autoscaler/outrigger/core/settings"
)

func parse(line string) (*settings.Settings, error) {
	set := pflag.NewFlagSet("", pflag.ContinueOnError)
	set.SetOutput(io.Discard)
	flags := settings.AddFlags(set)
	if err := set.Parse(strings.Fields(line)); err != nil {
		return nil, settings.ExplainFlagError(err)
	}
	return flags.Settings()
}

func TestNoFlagsGiveTheDefaults(t *testing.T) {
	got, err := parse("")
	require.NoError(t, err)
	assert.Equal(t, settings.Default(), got)
}

func TestFlagsWithAFormOfTheirOwn(t *testing.T) {
	got, err := parse(`--cores-total=8:64 --memory-total 4:256 --gpu-total=a100:0:8 --gpu-total=t4:1:2 --expander=Priority,least-waste
		--max_graceful_termination_sec=30 --startup-taint=a --ignore-taint=example.com/b --expendable-pods-priority-cutoff=-5`)
	require.NoError(t, err)
	want := settings.Default()
	want.Limits = settings.Limits{
		Cores: settings.Range{Min: 8, Max: 64}, Memory: settings.Range{Min: 4 << 30, Max: 256 << 30},
		GPUs: map[string]settings.Range{"a100": {Max: 8}, "t4": {Min: 1, Max: 2}},
	}
	want.ScaleUp.Expanders = []settings.Expander{settings.Priority, settings.LeastWaste}
	want.ScaleDown.MaxGracefulTermination, want.StartupTaints, want.ExpendablePodsPriorityCutoff = 30*time.Second, []string{"a", "example.com/b"}, -5
	assert.Equal(t, want, got)
}

func fields(prefix string, value reflect.Value, into map[string]any) map[string]any {
	for field, inner := range value.Fields() {
		if inner.Kind() == reflect.Struct && inner.Type() != reflect.TypeFor[settings.Range]() {
			fields(prefix+field.Name+".", inner, into)
		} else {
			into[prefix+field.Name] = inner.Interface()
		}
	}
	return into
}

func TestEveryFieldHasOneFlag(t *testing.T) {
	set := pflag.NewFlagSet("", pflag.ContinueOnError)
	settings.AddFlags(set)
	defaults := fields("", reflect.ValueOf(*settings.Default()), map[string]any{})
	flagOf := map[string]string{"Problem": "", "Bounds": "", "Group.ZeroOrMax": ""}
	set.VisitAll(func(flag *pflag.Flag) {
		value, special := map[string]string{"cores-total": "1:2", "memory-total": "1:2", "gpu-total": "a:1:2", "expander": "price"}[flag.Name]
		if !special {
			value = map[string]string{"duration": "7m", "float64": "0.7"}[flag.Value.Type()] + map[string]string{"true": "false", "false": "true"}[flag.DefValue]
		}
		if value == "" {
			value = "7"
		}
		got, err := parse("--" + flag.Name + "=" + value)
		require.NoError(t, err)
		for name, now := range fields("", reflect.ValueOf(*got), map[string]any{}) {
			if !reflect.DeepEqual(now, defaults[name]) && flag.Name != "ignore-taint" {
				assert.NotContains(t, flagOf, name, flag.Name)
				flagOf[name] = flag.Name
			}
		}
	})
	for name := range defaults {
		assert.Contains(t, flagOf, name)
	}
}

func TestBadFlagsAreRefusedByName(t *testing.T) {
	for line, want := range map[string]string{
		"--scan-interval=0":                              "--scan-interval: must be above 0",
		"--scale-down-unneeded-time=-1s":                 "--scale-down-unneeded-time: must not be negative",
		"--max-nodes-total=-1":                           "--max-nodes-total: must not be negative",
		"--scale-down-utilization-threshold=50":          "must be from 0 to 1, not 50",
		"--scale-down-utilization-threshold=NaN":         "must be from 0 to 1",
		"--cores-total=8":                                `--cores-total: "8" is not min:max`,
		"--cores-total=9:8":                              "the minimum of 9 is above the maximum of 8",
		"--memory-total=0:8589934592":                    "above the limit of 8589934591",
		"--gpu-total=0:8":                                "is not type:min:max",
		"--gpu-total=a:0:8 --gpu-total=a:0:9":            `type "a" is given twice`,
		"--expander=grpc":                                `--expander: "grpc" is not supported`,
		"--expander=random,price":                        "price comes after random",
		"--startup-taint=a=b:NoSchedule":                 "with no value or effect",
		"--balancing-label=a --balancing-ignore-label=b": "cannot be used with --balancing-label",
		"--namespace=":                                   "--namespace:",
		"--initial-node-group-backoff-duration=1h":       "must not be longer",
		"--nodes=0:1:g":                                  "--nodes is a flag of the stock autoscaler that is not supported",
		"--enable_provisioning_requests":                 "--enable-provisioning-requests is a flag of the stock autoscaler",
		"--max-node-total=5":                             "unknown flag: --max-node-total",
	} {
		_, err := parse(line)
		assert.ErrorContains(t, err, want, line)
	}
}
