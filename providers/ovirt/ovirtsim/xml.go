package ovirtsim

import (
	"encoding/xml"
	"fmt"
	"io"
	"net/http"

	"github.com/google/uuid"
)

// entityXML is every part of a VM, template, cluster or action that is simulated.
// It is written apart from the SDK, so that the two check each other.
type entityXML struct {
	ID               string             `xml:"id,attr,omitempty"`
	Name             string             `xml:"name,omitempty"`
	Comment          *string            `xml:"comment"`
	Links            []relationXML      `xml:"link"`
	CPU              *cpuXML            `xml:"cpu"`
	DeleteProtected  *bool              `xml:"delete_protected"`
	Initialization   *initializationXML `xml:"initialization"`
	Memory           int64              `xml:"memory,omitempty"`
	Status           string             `xml:"status,omitempty"`
	Version          *versionXML        `xml:"version"`
	Cluster          *linkXML           `xml:"cluster"`
	DataCenter       *linkXML           `xml:"data_center"`
	InstanceType     *linkXML           `xml:"instance_type"`
	OriginalTemplate *linkXML           `xml:"original_template"`
	Template         *linkXML           `xml:"template"`
	Disks            []attachmentXML    `xml:"disk_attachments>disk_attachment"`
	UseCloudInit     bool               `xml:"use_cloud_init,omitempty"`
	UseIgnition      bool               `xml:"use_ignition,omitempty"`
	Fault            *faultXML          `xml:"fault"`
}

type linkXML struct {
	ID   string `xml:"id,attr"`
	Name string `xml:"name,omitempty"`
}

type relationXML struct {
	Href string `xml:"href,attr"`
	Rel  string `xml:"rel,attr"`
}

type cpuXML struct {
	Architecture string `xml:"architecture,omitempty"`
	Cores        int    `xml:"topology>cores,omitempty"`
	Sockets      int    `xml:"topology>sockets,omitempty"`
	Threads      int    `xml:"topology>threads,omitempty"`
}

type initializationXML struct {
	CustomScript string `xml:"custom_script"`
	HostName     string `xml:"host_name"`
}

type versionXML struct {
	Number int `xml:"version_number"`
}

type attachmentXML struct {
	ID       string  `xml:"id,attr"`
	Bootable bool    `xml:"bootable"`
	Disk     diskXML `xml:"disk"`
}

type diskXML struct {
	ID              string `xml:"id,attr"`
	Alias           string `xml:"alias,omitempty"`
	ProvisionedSize int64  `xml:"provisioned_size,omitempty"`
}

type faultXML struct {
	Detail string `xml:"detail"`
	Reason string `xml:"reason"`
}

func (s Size) cpu() *cpuXML { return &cpuXML{"x86_64", s.Cores, s.Sockets, s.Threads} }

// xml echoes the user data in clear, and shows a cloned VM as made from Blank.
func (vm VM) xml() entityXML {
	entity := entityXML{
		ID: vm.ID, Name: vm.Name, Comment: &vm.Comment, CPU: vm.cpu(), Memory: vm.Memory, Status: vm.Status, DeleteProtected: &vm.DeleteProtected,
		Cluster: &linkXML{ID: vm.clusterID}, OriginalTemplate: &linkXML{ID: vm.TemplateID}, Template: &linkXML{ID: vm.TemplateID},
		Initialization: &initializationXML{vm.UserData, vm.HostName},
	}
	if vm.Cloned {
		entity.Template.ID = uuid.Nil.String()
	}
	for _, rel := range []string{"diskattachments", "nics", "snapshots", "tags"} {
		entity.Links = append(entity.Links, relationXML{apiPath + "/vms/" + vm.ID + "/" + rel, rel})
	}
	return entity
}

// reply is written outside the lock, so it holds only copies.
type reply struct {
	status      int
	contentType string
	write       func(io.Writer)
	fault       *faultXML
}

const failed = "Operation Failed"

var (
	notFound = reply{status: http.StatusNotFound}
	done     = document(http.StatusOK, "action", entityXML{Status: "complete"})
)

func element(name string) xml.StartElement { return xml.StartElement{Name: xml.Name{Local: name}} }

func document[T any](status int, root string, value T) reply {
	return reply{status: status, contentType: "application/xml", write: func(w io.Writer) {
		_, _ = io.WriteString(w, xml.Header)
		_ = xml.NewEncoder(w).EncodeElement(value, element(root)) // only a caller that has left can fail it
	}}
}

func collection[T any](root, item string, items []T) reply {
	return reply{status: http.StatusOK, contentType: "application/xml", write: func(w io.Writer) {
		_, _ = fmt.Fprintf(w, "%s<%s>", xml.Header, root)
		_ = xml.NewEncoder(w).EncodeElement(items, element(item))
		_, _ = fmt.Fprintf(w, "</%s>", root)
	}}
}

func fault(status int, reason, detail string) reply {
	r := document(status, "fault", faultXML{detail, reason})
	r.fault = &faultXML{detail, reason}
	return r
}

func conflict(message string) reply { return fault(http.StatusConflict, failed, "["+message+"]") }

func text(status int, contentType, body string) reply {
	return reply{status: status, contentType: contentType, write: func(w io.Writer) { _, _ = io.WriteString(w, body) }}
}

func page(status int) reply {
	return text(status, "text/html", "<html><head><title>Error</title></head><body>"+http.StatusText(status)+"</body></html>")
}
