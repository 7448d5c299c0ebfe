package aws_test

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"

	"github.com/outrigger-autoscaler/outrigger/providers"
	"github.com/outrigger-autoscaler/outrigger/providers/aws"
	"github.com/outrigger-autoscaler/outrigger/providers/aws/awssim"
	"github.com/outrigger-autoscaler/outrigger/server/servertest"
)

func TestFailedLaunchesAreReportedWithReasonAndClass(t *testing.T) {
	for message, class := range map[string]int32{
		awssim.SoldOut: 1,
		"You have requested more vCPU capacity than your current vCPU limit of 32 allows.": 1,
		"The security group 'sg-1' does not exist in VPC 'vpc-1'.":                         99,
	} {
		inAccount(t, func(t *testing.T, a account) {
			a.add(awssim.Group{Name: "g", LaunchDelay: time.Second, LaunchError: message})
			s := a.serve(t)
			require.NoError(t, s.Increase("g", 2))
			s.Pass(3 * time.Second)
			require.Len(t, s.Failed("g"), 2)
			for _, instance := range s.Instances("g") {
				assert.Equal(t, class, instance.GetStatus().GetErrorInfo().GetInstanceErrorClass())
				assert.Equal(t, message, instance.GetStatus().GetErrorInfo().GetErrorMessage())
			}
		})
	}
}

func TestOlderFailuresAreIgnoredWhateverAWSsClockSays(t *testing.T) {
	for _, skew := range []time.Duration{0, 4 * time.Minute, -4 * time.Minute} {
		inAccount(t, func(t *testing.T, a account) {
			a.SetSkew(skew)
			a.add(awssim.Group{Name: "g", LaunchDelay: time.Second, LaunchError: awssim.SoldOut})
			s := a.serve(t)
			require.NoError(t, s.Increase("g", 2))
			s.Pass(2 * time.Second)
			first := s.Failed("g")
			require.Len(t, first, 2)
			require.NoError(t, s.DeleteMadeUp("g", "create-error", first...))
			require.Equal(t, 0, a.Group("g").Desired)

			a.Update("g", func(g *awssim.Group) { g.LaunchDelay = 10 * time.Second })
			require.NoError(t, s.Increase("g", 2))
			s.Pass(5 * time.Second)
			assert.Empty(t, s.Failed("g"))
			s.Pass(time.Minute)
			require.Len(t, s.Failed("g"), 2)
			assert.NotSubset(t, first, s.Failed("g")[:1], "the autoscaler backs off only for new ids")
		})
	}
}

func TestAFailedSlotThatCannotBeReleasedBecomesPlainCreating(t *testing.T) {
	inAccount(t, func(t *testing.T, a account) {
		a.add(awssim.Group{Name: "g", Desired: 1, LaunchError: awssim.SoldOut})
		a.Deny("SetInstanceProtection", "CreateOrUpdateTags", "DeleteTags")
		s := a.serve(t)
		require.NoError(t, s.Increase("g", 1))
		s.Pass(3 * time.Second)
		failed := s.Failed("g")
		servertest.RequireCode(t, codes.PermissionDenied, s.DeleteMadeUp("g", "create-error", failed...))
		s.Pass(10 * time.Second)
		assert.Equal(t, failed, s.Failed("g"))
		s.Pass(20 * time.Minute)
		assert.Empty(t, s.Failed("g"))
		assert.Equal(t, failed, s.Creating("g"))
		assert.True(t, s.GroupStatus("g").GetMachines()[1].GetFailure().GetOutOfCapacity(), "the operator still sees why")
	})
}

func answering(t *testing.T, code int, body string) error {
	endpoint := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(code)
		_, _ = w.Write([]byte(body))
	}))
	defer endpoint.Close()
	sdk, settings := awssim.New().Config(), discoverEnabled
	sdk.HTTPClient, settings.Endpoints.AutoScaling = endpoint.Client(), aws.Endpoint(endpoint.URL)
	_, err := aws.New(sdk, settings, "").Groups(t.Context())
	return err
}

func TestAProxysPageIsNotAnEmptyAccount(t *testing.T) {
	for _, body := range []string{"", "<html><body>Sign in</body></html>", "ok"} {
		require.ErrorIs(t, answering(t, http.StatusOK, body), providers.ErrUnavailable, body)
	}
	inAccount(t, func(t *testing.T, a account) { assert.Empty(t, a.serve(t).Bounds()) })
}

func TestSignatureErrorsDoNotRepeatTheToken(t *testing.T) {
	err := answering(t, http.StatusForbidden, `<ErrorResponse><Error><Code>SignatureDoesNotMatch</Code><Message>x-amz-security-token:hunter2</Message></Error></ErrorResponse>`)
	require.ErrorContains(t, err, "SignatureDoesNotMatch")
	assert.NotContains(t, err.Error(), "hunter2")
}
