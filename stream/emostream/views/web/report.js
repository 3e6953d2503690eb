const audio = document.querySelector("audio");
const timelines = document.querySelectorAll(".timeline");

function play(seconds) {
  audio.currentTime = seconds - Number(audio.dataset.offset);
  audio.play().catch(() => {});
}

if (audio) {
  const complain = () => (document.getElementById("unplayable").hidden = !audio.error);
  audio.addEventListener("error", complain);
  complain();
  audio.addEventListener("timeupdate", () => {
    const seconds = audio.currentTime + Number(audio.dataset.offset);
    for (const playhead of document.querySelectorAll(".playhead")) {
      playhead.setAttribute("transform", `translate(${seconds} 0)`);
    }
  });
  for (const timeline of timelines) {
    timeline.addEventListener("click", (event) => {
      const box = timeline.getBoundingClientRect();
      const share = (event.clientX - box.left) / box.width;
      play(Number(timeline.dataset.start) + share * Number(timeline.dataset.length));
    });
  }
  document.querySelector("table").addEventListener("click", (event) => {
    if (event.target.matches("button")) play(Number(event.target.value));
  });
}
