// Records from the microphone. A recording that can't be added is offered as a download, so it is never lost.
import { $, ask, clock, h, today } from "dom";
import { offer } from "server";

export async function record(add) {
  // The browser's noise filters are made for calls, and would take a child's quiet words for noise.
  const audio = { echoCancellation: false, noiseSuppression: false };
  const stream = await navigator.mediaDevices.getUserMedia({ audio }).catch(() => {
    throw new Error("The microphone can't be used. Allow it for this page in your browser, and try again.");
  });
  const recorder = new MediaRecorder(stream), chunks = [], began = Date.now(), time = h("p.timer", {}, "● 0:00");
  const ticking = setInterval(() => (time.textContent = `● ${clock(Date.now() - began)}`), 250);
  const stopped = new Promise((resolve) => (recorder.onstop = resolve)), hold = (event) => event.preventDefault();
  const stop = () => {
    clearInterval(ticking);
    if (recorder.state !== "inactive") recorder.stop();
    stream.getTracks().forEach((track) => track.stop());
    return stopped;
  };
  recorder.ondataavailable = (event) => chunks.push(event.data);
  recorder.start(1000);
  addEventListener("beforeunload", hold);
  $("dialog").addEventListener("cancel", hold);
  $("dialog").addEventListener("close", () => {
    stop();
    removeEventListener("beforeunload", hold);
    $("dialog").removeEventListener("cancel", hold);
  }, { once: true });
  ask("Recording", [time, h("p", {}, "Goals are scored on five minutes. Cancel throws the recording away.")], "Stop and add", async () => {
    await stop();
    const blob = new Blob(chunks), name = `Recording ${today()}.${chunks[0]?.type.includes("mp4") ? "m4a" : "webm"}`;
    await add(blob, name).catch((error) => {
      offer(blob, name);
      throw new Error(`${error.message} The recording was put in your downloads instead.`);
    });
  });
}
