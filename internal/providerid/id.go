// Package providerid decides which machine a providerID means.
package providerid

import "strings"

// BareMetal begins the providerID that Outrigger gives the Node of a host.
const BareMetal = "baremetal://"

// ID is a providerID with the accidents of its spelling removed.
type ID struct {
	Scheme string
	// Name is the last part of the path, which is what names the machine.
	Name string
}

// Parse normalises a providerID. aws:///us-east-1a/i-1, aws:////i-1 and I-1 are the Same.
func Parse(providerID string) ID {
	text := strings.ToLower(strings.TrimSpace(providerID))
	scheme, path, found := strings.Cut(text, "://")
	if !found {
		scheme, path = "", text
	}
	path = strings.TrimRight(path, "/")
	return ID{Scheme: scheme, Name: path[strings.LastIndexByte(path, '/')+1:]}
}

// Same reports whether both mean one machine. An id with no scheme fits any scheme.
func (id ID) Same(other ID) bool {
	return id.Name != "" && id.Name == other.Name &&
		(id.Scheme == other.Scheme || id.Scheme == "" || other.Scheme == "")
}

// SamePath is Same, and also compares the paths as far as both go, since some clouds number the machines of every group from 0.
func SamePath(a, b string) bool {
	path := func(providerID string) string {
		parts := strings.Split(strings.ToLower(strings.TrimSpace(providerID)), "://")
		return "/" + strings.Trim(parts[len(parts)-1], "/")
	}
	return Parse(a).Same(Parse(b)) && (strings.HasSuffix(path(a), path(b)) || strings.HasSuffix(path(b), path(a)))
}

// Host is the first label of a Node's name, which is often its machine's Name.
func Host(nodeName string) string {
	host, _, _ := strings.Cut(strings.ToLower(nodeName), ".")
	return host
}
