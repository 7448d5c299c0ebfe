package awssim

import (
	"bytes"
	"context"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/outrigger-autoscaler/outrigger/internal/pause"
)

// An action runs under the lock. The body it returns runs outside it, so it may
// only hold on to values that never change.
type action struct {
	service *service
	run     func(*Sim, params) (body, *refusal)
}

var actions = map[string]action{
	"CreateOrUpdateTags":                       {autoScaling, (*Sim).createOrUpdateTags},
	"DeleteTags":                               {autoScaling, (*Sim).deleteTags},
	"DescribeAutoScalingGroups":                {autoScaling, (*Sim).describeGroups},
	"DescribeLaunchConfigurations":             {autoScaling, (*Sim).describeLaunchConfigurations},
	"DescribeScalingActivities":                {autoScaling, (*Sim).describeActivities},
	"SetDesiredCapacity":                       {autoScaling, (*Sim).setDesiredCapacity},
	"SetInstanceProtection":                    {autoScaling, (*Sim).setInstanceProtection},
	"TerminateInstanceInAutoScalingGroup":      {autoScaling, (*Sim).terminateInstances},
	"DescribeImages":                           {ec2, (*Sim).describeImages},
	"DescribeInstanceTypes":                    {ec2, (*Sim).describeInstanceTypes},
	"DescribeLaunchTemplateVersions":           {ec2, (*Sim).describeTemplateVersions},
	"GetInstanceTypesFromInstanceRequirements": {ec2, (*Sim).matchRequirements},
	"DescribeNodegroup":                        {eks, (*Sim).describeNodegroup},
	"AssumeRole":                               {sts, (*Sim).assumeRole},
}

// Config returns SDK settings that reach the simulator without a socket.
func (s *Sim) Config() aws.Config {
	return aws.Config{
		Region:     s.Region,
		HTTPClient: &http.Client{Transport: s},
		Credentials: aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
			return aws.Credentials{AccessKeyID: "simulated", SecretAccessKey: "simulated"}, nil
		}),
	}
}

// ServeHTTP serves all four services at one address.
func (s *Sim) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	reply, err := s.RoundTrip(r)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	defer reply.Body.Close()
	maps.Copy(w.Header(), reply.Header)
	w.WriteHeader(reply.StatusCode)
	_, _ = io.Copy(w, reply.Body)
}

// RoundTrip answers a request in process, whatever host it names.
func (s *Sim) RoundTrip(r *http.Request) (*http.Response, error) {
	p, err := readParams(r)
	if err != nil {
		return nil, err
	}
	if err := r.Context().Err(); err != nil {
		return nil, err
	}
	name := p.Get("Action")
	for _, hook := range s.arrive(name) {
		hook()
	}
	result := s.perform(name, p)

	// Encoding happens within the latency, so the simulator's CPU time barely shows in benchmarks.
	header := http.Header{"Date": {result.date.UTC().Format(http.TimeFormat)}}
	status, payload := result.service.encode(header, name, result.body, result.refusal)
	if wait := time.Until(result.due); wait > 0 && !pause.For(r.Context(), wait) {
		return nil, r.Context().Err()
	}
	if result.lost {
		return nil, &net.OpError{Op: "read", Net: "tcp", Err: syscall.ECONNRESET}
	}
	return &http.Response{
		StatusCode: status, Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1, Header: header, Request: r,
		ContentLength: int64(len(payload)), Body: io.NopCloser(bytes.NewReader(payload)),
	}, nil
}

type outcome struct {
	service   *service
	body      body
	refusal   *refusal
	date, due time.Time
	lost      bool
}

func (s *Sim) perform(name string, p params) outcome {
	defer s.lock()()
	a, known := actions[name]
	result := outcome{service: a.service, date: s.now.Add(s.skew), due: s.now.Add(s.latency)}
	switch {
	case !known:
		result.service = autoScaling
		result.refusal = refuse("InvalidAction", "Could not find operation %s", name)
	case s.throttled:
		result.refusal = &a.service.throttled
	case slices.Contains(s.denied, name):
		result.refusal = a.service.deny(name)
	default:
		result.body, result.refusal = a.run(s, p)
		if result.lost = s.lostReplies[name] > 0; result.lost {
			s.lostReplies[name]--
		}
	}
	return result
}

// readParams gives the one REST call the shape of a query call.
func readParams(r *http.Request) (params, error) {
	var form []byte
	if r.Body != nil {
		defer r.Body.Close()
		var err error
		if form, err = io.ReadAll(r.Body); err != nil {
			return params{}, err
		}
	}
	if path := strings.Split(r.URL.Path, "/"); len(path) == 5 && path[1] == "clusters" && path[3] == "node-groups" {
		return params{url.Values{"Action": {"DescribeNodegroup"}, "cluster": {path[2]}, "nodegroup": {path[4]}}}, nil
	}
	values, err := url.ParseQuery(string(form))
	return params{values}, err
}
