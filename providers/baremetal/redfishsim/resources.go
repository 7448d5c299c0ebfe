package redfishsim

import (
	"net/http"
	"strconv"
	"strings"
)

const (
	rootPath     = "/redfish/v1"
	systemsPath  = rootPath + "/Systems"
	sessionsPath = rootPath + "/SessionService/Sessions"
	resetPath    = "/Actions/ComputerSystem.Reset"
)

// object is a JSON object.
type object map[string]any

func link(path string) object { return object{"@odata.id": path} }

func found(body object) reply { return reply{status: http.StatusOK, body: body} }

func failure(status int, id, message string) reply {
	return reply{status: status, body: object{"error": object{
		"code": "Base.1.8.GeneralError", "message": "A general error has occurred. See ExtendedInfo for more information.",
		"@Message.ExtendedInfo": []object{{"MessageId": "Base.1.8." + id, "Message": message}},
	}}}
}

var notFound = failure(http.StatusNotFound, "ResourceMissingAtURI", "The resource was not found.")

func root() reply {
	return found(object{"@odata.id": rootPath, "RedfishVersion": "1.6.0", "Systems": link(systemsPath), "Links": object{"Sessions": link(sessionsPath)}})
}

// page serves the members from $skip on, size at a time.
func page(r *http.Request, path string, members []string, size int) reply {
	skip, _ := strconv.Atoi(r.URL.Query().Get("$skip"))
	skip = min(max(skip, 0), len(members))
	links := []object{}
	for _, member := range members[skip:min(skip+size, len(members))] {
		links = append(links, link(member))
	}
	body := object{"@odata.id": path, "Members": links, "Members@odata.count": len(members)}
	if skip+size < len(members) {
		body["Members@odata.nextLink"] = path + "?$skip=" + strconv.Itoa(skip+size)
	}
	return found(body)
}

func (h *host) hasInventory() bool { return h.On || !h.quirks.forgetsInventory }

func (h *host) system() reply {
	processors, memory := object{"Count": 0}, 0
	if h.hasInventory() {
		processors["Count"], memory = 1, h.MemoryGiB
	}
	if h.quirks.countsThreads {
		processors["LogicalProcessorCount"] = h.Threads
	}
	listed := h.quirks.accepts
	if h.quirks.lists != nil {
		listed = h.quirks.lists
	}
	body := object{
		"@odata.id": h.path, "Model": h.quirks.model, "UUID": h.UUID, "PowerState": h.powerState(), "HostName": nil,
		"ProcessorSummary": processors, "MemorySummary": object{"TotalSystemMemoryGiB": memory}, "Processors": link(h.path + "/Processors"),
		"Actions": object{"#ComputerSystem.Reset": object{"target": h.path + resetPath, "ResetType@Redfish.AllowableValues": listed}},
	}
	if h.quirks.upperCaseUUID {
		body["UUID"] = strings.ToUpper(h.UUID)
	}
	if h.quirks.mistypes {
		body["AssetTag"] = 0
	}
	return found(body)
}

// processors are one CPU and, where the summary has no count of threads, others that must not be counted.
func (h *host) processors() []object {
	if !h.hasInventory() {
		return nil
	}
	instructions := map[bool]string{false: "x86-64", true: "ARM-A64"}[h.ARM]
	all := []object{
		{"ProcessorType": "CPU", "InstructionSet": instructions, "TotalThreads": h.Threads, "Status": object{"State": "Enabled"}},
		{"ProcessorType": "CPU", "TotalThreads": h.Threads, "Status": object{"State": "Absent"}},
		{"ProcessorType": "FPGA", "TotalThreads": 4, "Status": object{"State": "Enabled"}},
	}
	if h.quirks.countsThreads {
		return all[:1]
	}
	return all
}

// get serves a path below the system's own.
func (h *host) get(r *http.Request, below string) reply {
	if below == "" {
		return h.system()
	}
	var links []string
	for i, processor := range h.processors() {
		name := "/Processors/" + strconv.Itoa(i+1)
		if below == name {
			return found(processor)
		}
		links = append(links, h.path+name)
	}
	if below == "/Processors" {
		return page(r, h.path+below, links, 2)
	}
	return notFound
}
