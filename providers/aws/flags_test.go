package aws_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/outrigger-autoscaler/outrigger/providers/aws"
)

func TestParseNodes(t *testing.T) {
	group, err := aws.ParseNodes("0: 010 :team:workers")
	require.NoError(t, err)
	assert.Equal(t, aws.GroupConfig{Name: "team:workers", Min: new(0), Max: new(10)}, group)

	for text, want := range map[string]string{
		"1:workers": "min:max:name", "x:1:g": `min: "x"`, "1:4294967297:g": "max:", "-1:1:g": "negative", "3:2:g": "above max", "1:2:": "name",
	} {
		_, err := aws.ParseNodes(text)
		assert.ErrorContains(t, err, want, text)
	}
}

func TestParseDiscovery(t *testing.T) {
	selector, err := aws.ParseDiscovery("asg:tag=enabled, team = a=b")
	require.NoError(t, err)
	assert.Equal(t, map[string]string{"enabled": "", "team": "a=b"}, selector.Tags)

	for text, want := range map[string]string{
		"mig:namePrefix=x": "must be asg:tag", "asg:tag": "at least one tag", "asg:tag=a,": "no empty key", "asg:tag=a=1,a=2": "two values",
	} {
		_, err := aws.ParseDiscovery(text)
		assert.ErrorContains(t, err, want, text)
	}
}
