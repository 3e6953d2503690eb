// Each message is a whole picture of bounded size, so nothing here grows or needs catching up.
const STALE_SECONDS = 3;
const TRAIL_POINTS = 15;
const PLOT = { staticPlot: true, responsive: true };
const MARGIN = { l: 45, r: 8, t: 8, b: 40 };
const byId = (id) => document.getElementById(id);

let source, newest, drawn, chosen = null, heardAt = 0, connectedAt = 0;

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

function swatch(colour) {
  const made = element("i");
  made.style.background = colour;
  return made;
}

function connect() {
  source?.close();
  connectedAt = Date.now();
  source = new EventSource(chosen === null ? "events" : `events?stream=${encodeURIComponent(chosen)}`);
  source.onmessage = (message) => {
    [newest, heardAt] = [message.data, Date.now()];
    requestAnimationFrame(draw);
  };
}

function showState(text) {
  byId("state").textContent = text;
  document.body.classList.toggle("stale", text !== "live");
}

function draw() {
  if (newest === drawn) return;
  const { streams, shown, publisher } = JSON.parse((drawn = newest));
  drawGrid(streams, shown);
  document.querySelector("main").hidden = !shown;
  if (!shown) return showState(`waiting for a stream from ${publisher}`);
  const stale = shown.age >= STALE_SECONDS ? `stale: no data for ${shown.age} s` : "live";
  showState(shown.ended ? "the stream has ended" : stale);
  byId("name").textContent = shown.name;
  byId("emotion").textContent = shown.state;
  byId("hint").textContent = shown.hint;
  byId("hint").hidden = !shown.hint;
  byId("legend").replaceChildren(...shown.colours.map(([label, colour]) => element("span", swatch(colour), label)));
  byId("utterances").replaceChildren(
    ...shown.utterances.map(([start, emotion, colour, confidence]) =>
      element("tr", element("td", start), element("td", swatch(colour), emotion), element("td", confidence)),
    ),
  );
  drawTimeline(shown);
  drawPlane(shown);
}

function drawGrid(streams, shown) {
  const grid = byId("grid");
  grid.hidden = streams.length < 2;
  // Tiles are reused, since a click on one that has just been replaced would be lost.
  while (grid.children.length > streams.length) grid.lastChild.remove();
  streams.forEach(([name, state, colour, quiet], place) => {
    const tile = grid.children[place] ?? grid.appendChild(element("button", element("b"), element("span")));
    tile.value = tile.title = name;
    if (tile.firstChild.textContent !== name) tile.firstChild.textContent = name;
    if (tile.lastChild.textContent !== state) tile.lastChild.textContent = state;
    tile.style.borderLeftColor = colour;
    tile.classList.toggle("quiet", quiet);
    tile.setAttribute("aria-pressed", name === shown?.name);
  });
}

// Plotly reads markup in its text, so no name or label is ever handed to it.
function drawTimeline({ points, colours, seconds }) {
  const x = points.map((point) => point[0]);
  const end = Math.max(x.at(-1) ?? 0, seconds);
  const traces = colours.map(([, colour], k) => ({
    x,
    y: points.map((point) => point[3][k] ?? 0),
    stackgroup: "all",
    mode: "lines",
    line: { width: 0, shape: "hv" },
    fillcolor: colour,
  }));
  const xaxis = { range: [end - seconds, end], title: { text: "seconds" } };
  const yaxis = { range: [0, 1], tickformat: ".0%" };
  Plotly.react("timeline", traces, { xaxis, yaxis, margin: MARGIN, showlegend: false }, PLOT);
}

function drawPlane({ points }) {
  const trail = points.slice(-TRAIL_POINTS).filter((point) => point[1] !== null);
  const size = trail.map((_, k) => (k === trail.length - 1 ? 18 : 6));
  const trace = { x: trail.map((p) => p[2]), y: trail.map((p) => p[1]), marker: { size, color: "#0072b2" } };
  const axis = (text) => ({ range: [-1, 1], dtick: 0.5, title: { text } });
  const layout = { xaxis: axis("valence: unpleasant to pleasant"), yaxis: axis("arousal: calm to excited") };
  Plotly.react("plane", [{ ...trace, mode: "lines+markers" }], { ...layout, margin: MARGIN }, PLOT);
}

byId("grid").addEventListener("click", (event) => {
  chosen = event.target.closest("button")?.value ?? chosen;
  connect();
});

setInterval(() => {
  if (Date.now() - Math.max(heardAt, connectedAt) < STALE_SECONDS * 1000) return;
  showState("stale: the dashboard does not answer; reconnecting");
  drawn = newest = undefined;
  connect();
}, 500);

connect();
