package aws_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/outrigger-autoscaler/outrigger/providers/aws"
)

const ec2Override = `[ServiceOverride "1"]
Service = ec2
Region = us-east-1
URL = http://127.0.0.1:1
SigningRegion = us-west-2
`

func TestParseCloudConfig(t *testing.T) {
	for name, text := range map[string]string{
		"plain":        ec2Override,
		"from Windows": "\ufeff" + strings.ReplaceAll(ec2Override, "\n", "\r\n"),
		"lower case":   strings.ToLower(ec2Override),
		"quoted":       strings.Replace(ec2Override, "ec2", `"ec2"`, 1),
		"shared":       "; comment\n[Global]\nZone = us-east-1a\n" + ec2Override,
	} {
		overrides, err := aws.ParseCloudConfig([]byte(text))
		require.NoError(t, err, name)
		assert.Equal(t, []aws.ServiceOverride{{Service: "ec2", Region: "us-east-1", URL: "http://127.0.0.1:1", SigningRegion: "us-west-2"}}, overrides, name)
	}
}

func TestParseCloudConfigTakesTheSDKsServiceNames(t *testing.T) {
	for name, want := range map[string]string{"Auto Scaling": "autoscaling", "Elastic Load Balancing v2": "elasticloadbalancingv2", "api.ecr": "api.ecr"} {
		overrides, err := aws.ParseCloudConfig([]byte(strings.Replace(ec2Override, "ec2", name, 1)))
		require.NoError(t, err)
		assert.Equal(t, want, overrides[0].Service)
	}
}

func TestParseCloudConfigNamesTheFaultAndNoSecret(t *testing.T) {
	for want, text := range map[string]string{
		"not an INI file":      "hunter2",
		"keys before":          "token = hunter2\n" + ec2Override,
		"unknown section":      "[profile]\nkey = hunter2",
		"unknown key":          ec2Override + "Token = hunter2",
		"two values":           ec2Override + "Region = eu-west-1",
		"overridden twice":     ec2Override + ec2Override,
		`"ec2." is not a name`: strings.Replace(ec2Override, "ec2", "ec2.", 1),
		"not a region code":    strings.Replace(ec2Override, "us-east-1", "US East", 1),
		"is required":          strings.Replace(ec2Override, "Service = ec2", "", 1),
		"begins with https":    strings.Replace(ec2Override, "http://", "", 1),
		"user, password":       strings.Replace(ec2Override, "//", "//me:hunter2@", 1),
	} {
		_, err := aws.ParseCloudConfig([]byte(text))
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}
