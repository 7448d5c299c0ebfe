package fit

const shelfSize = 32

// Row is Nodes in the order in which they are tried. The zero value is empty.
type Row struct {
	nodes   []*Node
	shelves []*shelf
}

// shelf lets a search pass over a run of Nodes when none has the room.
type shelf struct {
	most     room
	measured bool
}

// room is free or asked for. Its third figure is the scarcer of the other
// two, which is low both on a Node that is out of CPU and on one out of memory.
type room struct{ milliCPU, memory, scarcer int64 }

func roomOf(milliCPU, memory int64) room {
	const bytesPerMilliCPU = 4 << 20
	return room{max(milliCPU, 0), max(memory, 0), max(min(milliCPU, memory/bytesPerMilliCPU), 0)}
}

// Nodes must not be changed.
func (r *Row) Nodes() []*Node { return r.nodes }

// Append adds a Node at the end.
func (r *Row) Append(n *Node) {
	if len(r.nodes)%shelfSize == 0 {
		r.shelves = append(r.shelves, &shelf{})
	}
	r.nodes, n.shelves = append(r.nodes, n), append(n.shelves, r.shelves[len(r.shelves)-1])
	n.changed()
}

// Full reports that no Node has room for the kind. It may fail to see that.
func (r *Row) Full(kind *Kind) bool {
	return r.skip(0, roomOf(kind.MilliCPU, kind.Memory)) == len(r.nodes)
}

// skip gives the first position from i on whose shelf may have the room, or the end.
func (r *Row) skip(i int, need room) int {
	for ; i < len(r.nodes); i = (i/shelfSize + 1) * shelfSize {
		shelf := r.shelves[i/shelfSize]
		if !shelf.measured {
			first := i / shelfSize * shelfSize
			shelf.measure(r.nodes[first:min(first+shelfSize, len(r.nodes))])
		}
		if most := shelf.most; need.milliCPU <= most.milliCPU && need.memory <= most.memory && need.scarcer <= most.scarcer {
			return i
		}
	}
	return len(r.nodes)
}

func (s *shelf) measure(nodes []*Node) {
	most := room{milliCPU: -1}
	for _, n := range nodes {
		if free := roomOf(n.milliCPU, n.memory); n.slots > 0 && !n.removed {
			most = room{max(most.milliCPU, free.milliCPU), max(most.memory, free.memory), max(most.scarcer, free.scarcer)}
		}
	}
	s.most, s.measured = most, true
}
