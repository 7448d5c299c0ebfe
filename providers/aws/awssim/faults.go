package awssim

import (
	"slices"
	"time"
)

// SoldOut is what AWS says when a zone has run out of an instance type.
const SoldOut = "We currently do not have sufficient m5.large capacity in the Availability Zone you requested (us-east-1a). " +
	"Our system will be working on provisioning additional capacity. You can currently get m5.large capacity by not " +
	"specifying an Availability Zone in your request or choosing us-east-1b, us-east-1c. Launching EC2 instance failed."

// SetLatency makes every call last d. A call takes effect when it arrives, so
// its reply is d old when it is read.
func (s *Sim) SetLatency(d time.Duration) {
	defer s.lock()()
	s.latency = d
}

// SetSkew puts AWS's clock d ahead of ours, in Date headers and activity times.
func (s *Sim) SetSkew(d time.Duration) {
	defer s.lock()()
	s.skew = d
}

// SetReadLag makes DescribeAutoScalingGroups show each group as it was d ago,
// though never as it was before the lag was set.
func (s *Sim) SetReadLag(d time.Duration) {
	defer s.lock()()
	s.readLag = d
}

// Deny replaces the set of actions that the caller's role may not use, such as "SetInstanceProtection".
func (s *Sim) Deny(actions ...string) {
	defer s.lock()()
	s.denied = slices.Clone(actions)
}

// Throttle refuses every call with its service's rate-limit error while on.
func (s *Sim) Throttle(on bool) {
	defer s.lock()()
	s.throttled = on
}

// LoseReply lets the next call of the action take effect and then breaks its connection.
func (s *Sim) LoseReply(action string) {
	defer s.lock()()
	s.lostReplies[action]++
}

// Before runs hook once, just before the next call of the action. The hook may use the simulator.
func (s *Sim) Before(action string, hook func()) {
	defer s.lock()()
	s.hooks[action] = append(s.hooks[action], hook)
}

// arrive counts a call and hands over the hooks that were waiting for it.
func (s *Sim) arrive(action string) []func() {
	defer s.lock()()
	s.calls[action]++
	hooks := s.hooks[action]
	delete(s.hooks, action)
	return hooks
}
