// Shows the page for the address, and the progress of long work.
import { $, fill, h } from "dom";
import { call, complain } from "server";
import { home } from "home";
import { review, blind } from "review";
import { families, family, handout } from "progress";
import { agreement, reliability } from "reliability";
import { learn } from "learn";

// A page is an async function that gives { title, content }, and may give `shown`, `refresh` and `leave`.
const PAGES = { "": home, review, blind, families, family, handout, reliability, agreement, learn };
let page = {}, asked = 0, done = null;

async function show() {
  const [name = "", ...values] = location.hash.slice(2).split("/").map(decodeURIComponent), mine = ++asked;
  const next = await (PAGES[name] ?? home)(...values);
  if (mine !== asked) return;
  page.leave?.();
  page = next;
  document.title = `${page.title} - dyadscope`;
  fill($("main"), page.content).className = name || "home";
  page.shown?.();
}

async function watch() {
  const work = await call("to_status").catch(() => null);
  if (work) {
    const bar = h("progress", { value: work.step ? work.share : null, "aria-label": "Progress" });
    fill($("#work"), work.busy && [work.step || "Working", bar]);
    if (work.done !== done) {
      if (work.problem && done !== null) complain(`That could not be done: ${work.problem}`);
      if (!$("dialog").open) {
        done = work.done;
        await page.refresh?.().catch(() => {});
      }
    }
  }
  setTimeout(watch, 600);
}

$("#who").value = localStorage.who ?? "";
$("#who").addEventListener("change", (event) => (localStorage.who = event.target.value));
addEventListener("hashchange", () => (complain(""), show()));
addEventListener("redraw", show);
show().finally(watch);
