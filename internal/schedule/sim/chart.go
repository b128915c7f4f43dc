package sim

import (
	"fmt"
	"html"
	"math"
	"slices"
	"strings"

	"picket/internal/schedule"
)

// A Point is the share of harmful messages caught on time at a load.
type Point struct {
	Load, Caught float64
}

// A Series is one policy's line.
type Series struct {
	Policy   schedule.Policy
	Breaking float64
	Line     []Point
	Measured []Point // on a real clock; drawn as dots
}

// A Chart shows timely catches against load. All its lines have the same loads.
type Chart struct {
	Title  string
	Series []Series
}

// Loads returns evenly spread loads for a chart that shows these breaking loads.
func Loads(breaking []float64) []float64 {
	low, high := 0.5, max(2*slices.Max(breaking), 2)
	for _, load := range breaking {
		if load > 0 {
			low = min(low, load/2)
		}
	}
	loads := make([]float64, 24)
	for i := range loads {
		loads[i] = low * math.Pow(high/low, float64(i)/float64(len(loads)-1))
	}
	return loads
}

// Line simulates p at each load, which is a multiple of capacity.
func (s *Scenario) Line(p schedule.Policy, loads []float64, capacity float64) []Point {
	line, times := make([]Point, len(loads)), s.Traffic.Study()
	for i, load := range loads {
		r := s.run(p, load*capacity, times, false)
		line[i] = Point{load, r.CaughtShare()}
	}
	return line
}

// frame returns the chart's range of loads, and the top of its scale.
func (c *Chart) frame() (low, high, top float64) {
	line := c.Series[0].Line
	for _, s := range c.Series {
		for _, p := range slices.Concat(s.Line, s.Measured) {
			top = max(top, p.Caught)
		}
	}
	return line[0].Load, line[len(line)-1].Load, max(math.Ceil(top*10), 1) / 10
}

// ticks returns the loads 1, 3, 10, 30 and so on, and their fractions, within a range.
func ticks(low, high float64) (loads []float64) {
	for power := int(math.Floor(math.Log10(low))); math.Pow10(power) <= high; power++ {
		for _, load := range []float64{math.Pow10(power), 3 * math.Pow10(power)} {
			if load >= low && load <= high {
				loads = append(loads, load)
			}
		}
	}
	return loads
}

// Text draws the chart for a terminal, one row of bars a policy.
func (c *Chart) Text() string {
	const label, cell = 24, 2
	bars := []rune(" ▁▂▃▄▅▆▇█")
	low, high, top := c.frame()
	var out strings.Builder
	fmt.Fprintf(&out, "%s; a full bar is %.0f%%\n", c.Title, 100*top)
	for _, s := range c.Series {
		row := fmt.Sprintf("%-*s", label, s.Policy.Title())
		for _, p := range s.Line {
			row += strings.Repeat(string(bars[int(math.Round(p.Caught/top*8))]), cell)
		}
		out.WriteString(strings.TrimRight(row, " ") + "\n")
	}
	axis := "load"
	for _, load := range ticks(low, high) {
		at := label + int(math.Log(load/low)/math.Log(high/low)*float64(cell*(len(c.Series[0].Line)-1)))
		if at > len(axis) {
			axis = fmt.Sprintf("%-*s%.3g", at, axis, load)
		}
	}
	return out.String() + axis + "\n"
}

// SVG draws charts one above the other, as a document with no script or style sheet.
func SVG(charts ...Chart) []byte {
	const width, height = 760, 330
	var out strings.Builder
	fmt.Fprintf(&out, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" role="img" font-family="sans-serif" font-size="12" fill="#333">`+"\n"+
		`<title>Harmful messages caught on time, by load</title><rect width="100%%" height="100%%" fill="#fff"/>`+"\n", width, height*len(charts))
	for i, c := range charts {
		fmt.Fprintf(&out, `<g transform="translate(0 %d)">`+"\n", i*height)
		c.draw(&out)
		out.WriteString("</g>\n")
	}
	return []byte(out.String() + "</svg>\n")
}

func (c *Chart) draw(out *strings.Builder) {
	const left, right, ceiling, floor = 50.0, 540.0, 40.0, 280.0
	colors := [...]string{"#d55e00", "#e69f00", "#009e73", "#0072b2", "#777777"} // told apart by the colour-blind too
	low, high, top := c.frame()
	x := func(load float64) float64 { return left + (right-left)*math.Log(load/low)/math.Log(high/low) }
	y := func(share float64) float64 { return floor - (floor-ceiling)*share/top }
	put := func(format string, args ...any) { fmt.Fprintf(out, format+"\n", args...) }

	put(`<text x="%g" y="22" font-size="14" font-weight="bold">%s</text>`, left, html.EscapeString(c.Title))
	for percent := 0.0; percent <= 100*top+1; percent += 10 {
		put(`<path d="M%g %.1fH%g" stroke="#e4e4e4"/><text x="%g" y="%.1f" text-anchor="end">%g%%</text>`, left, y(percent/100), right, left-6, y(percent/100)+4, percent)
	}
	for _, load := range ticks(low, high) {
		put(`<path d="M%.1f %gV%g" stroke="#e4e4e4"/><text x="%.1[1]f" y="%[4]g" text-anchor="middle">%.3g×</text>`, x(load), ceiling, floor, floor+16, load)
	}
	put(`<text x="%g" y="%g" text-anchor="middle">arrival rate over the capacity of checking everything</text>`, (left+right)/2, floor+36)
	for i, s := range c.Series {
		var points []string
		for _, p := range s.Line {
			points = append(points, fmt.Sprintf("%.1f,%.1f", x(p.Load), y(p.Caught)))
		}
		put(`<polyline points="%s" fill="none" stroke="%s" stroke-width="2"/>`, strings.Join(points, " "), colors[i])
		for _, p := range s.Measured {
			if p.Load >= low && p.Load <= high {
				put(`<circle cx="%.1f" cy="%.1f" r="3" fill="%s"/>`, x(p.Load), y(p.Caught), colors[i])
			}
		}
		if s.Breaking >= low && s.Breaking <= high {
			put(`<path d="M%.1f %gl-5 -9h10z" fill="%s"/>`, x(s.Breaking), floor, colors[i])
		}
		row := ceiling + 10 + 40*float64(i)
		put(`<path d="M%g %gh20" stroke="%s" stroke-width="3"/><text x="%g" y="%g">%s</text><text x="%[4]g" y="%[7]g" fill="#666">▼ holds to %.3g×</text>`,
			right+16, row, colors[i], right+44, row+4, s.Policy.Title(), row+20, s.Breaking)
	}
}
