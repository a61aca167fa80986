// The audio or video, with its waveform. It plays one line, or on from anywhere.
import { h } from "dom";
import { address, call } from "server";

export function makePlayer(talk, follow) {
  if (talk.media === "missing") return { element: h("p.problem", {}, "The recording is no longer where it was.") };
  if (!talk.media) return {};
  const media = h(talk.media, { src: address(`/media/${talk.id}`), controls: true, preload: "metadata" });
  const canvas = h("canvas", { width: 1500, height: 140, role: "img", "aria-label": "Waveform. The shaded part is the chosen line." });
  const note = h("p.problem");
  let wave = null, chosen = null, until = Infinity;

  function draw() {
    if (!wave) return;
    const pen = canvas.getContext("2d"), { width, height } = canvas, x = (ms) => (ms / wave.length) * width;
    pen.clearRect(0, 0, width, height);
    pen.fillStyle = "#ffd866";
    if (chosen?.start != null) pen.fillRect(x(chosen.start) - 2, 0, x((chosen.end ?? chosen.start) - chosen.start) + 4, height);
    pen.fillStyle = "#1266a8";
    const step = width / wave.peaks.length;
    wave.peaks.forEach((peak, i) => pen.fillRect(i * step, (height * (1 - peak)) / 2, step, height * peak + 1));
    pen.fillStyle = "#1c2430";
    pen.fillRect(x(1000 * media.currentTime) - 2, 0, 4, height);
  }

  function tick() {
    if (1000 * media.currentTime >= until) media.pause();
    else if (until === Infinity) follow(1000 * media.currentTime);
    draw();
    if (!media.paused) requestAnimationFrame(tick);
  }

  function play(start, end) {
    media.currentTime = Math.max(start - 150, 0) / 1000;
    until = end;
    media.play().catch(() => {});
  }

  media.onplay = tick;
  media.onpause = () => (until = Infinity);
  media.onloadedmetadata = () => media.classList.toggle("blank", media.videoWidth === 0);
  media.onerror = () => (note.textContent = "This browser can't play this recording. MP4, M4A, MP3 and WAV files play in all of them.");
  canvas.onclick = (event) => wave && play((event.offsetX / canvas.clientWidth) * wave.length, Infinity);
  call("to_waveform", { id: talk.id }).then((found) => ((wave = found), draw()));
  return {
    element: h("div.player", {}, media, canvas, note),
    choose: (unit) => ((chosen = unit), draw()),
    playLine: (unit, next) => unit.start != null && play(unit.start, (unit.end ?? (next?.start > unit.start ? next.start : unit.start + 4000)) + 200),
    toggle: (unit) => (media.paused ? play(unit.start ?? 1000 * media.currentTime, Infinity) : media.pause()),
    stop: () => media.pause(),
  };
}
