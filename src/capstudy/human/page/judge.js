"use strict";
// Captions reach the page through textContent only, so they stay text.

const byId = (id) => document.getElementById(id);
let state = null; // the server's last reply
let chosen = []; // this item's answers so far
let current = 0; // the caption that the number keys rate
let reading = true; // the instructions are open
let busy = false;

function make(tag, text = "", className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

function say(trouble) {
  Object.assign(byId("trouble"), { textContent: trouble, hidden: !trouble });
}

// Every request may be sent twice without harm, so it is repeated until the server replies.
async function post(action, body) {
  for (;;) {
    const options = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
    const response = await fetch(action, options).catch(() => null);
    const reply = response?.status < 500 && (await response.json().catch(() => null));
    if (reply) return response.ok ? reply : null;
    say("The server cannot be reached. Keep this page open: it is trying again.");
    await new Promise((resume) => setTimeout(resume, 1500));
  }
}

async function send(action, body = {}) {
  if (busy) return;
  document.body.ariaBusy = busy = true;
  const reply = await post(action, body);
  const next = reply ?? (await post("next", {}));
  say(reply ? "" : next ? "That screen was already answered elsewhere. Here is the next." : "This link is no longer valid.");
  if (next) {
    if (!state) reading = next.answered === 0;
    if (next.item) {
      // Wait for the photograph, so that no caption is judged beside the last one.
      byId("photograph").src = `photographs/${next.item.photograph}`;
      await byId("photograph").decode().catch(() => say("The photograph did not load. Reload this page."));
    }
    [state, chosen, current] = [next, [], 0];
    draw();
    scrollTo(0, 0);
  }
  document.body.ariaBusy = busy = false;
}

const complete = () => state.item.captions.every((_, index) => chosen[index]);
const submit = () => send("answer", { item: state.item.id, choices: chosen });
const undo = () => state?.undoable && send("undo", { item: state.undoable });

function choose(index, choice) {
  if (busy) return;
  chosen[index] = choice;
  current = Math.min(index + 1, state.item.captions.length - 1);
  if (state.protocol.each_caption) draw();
  else submit();
}

function buttons(index) {
  const row = make("div", "", "choices");
  Object.entries(state.protocol.choices).forEach(([choice, label], number) => {
    const button = make("button", `${label} `);
    button.append(make("kbd", number + 1));
    button.ariaPressed = chosen[index] === choice;
    button.onclick = () => choose(index, choice);
    row.append(button);
  });
  return row;
}

function drawTask({ item, protocol }) {
  byId("task").dataset.item = item.id;
  byId("question").textContent = protocol.question;
  byId("people").hidden = !item.references.length;
  byId("references").replaceChildren(...item.references.map((text) => make("li", text)));
  const cards = item.captions.map((text, index) => {
    const card = make("div", "", protocol.each_caption && index === current ? "caption current" : "caption");
    if (!protocol.each_caption && item.captions.length > 1) card.append(make("h2", ["First", "Second"][index]));
    card.append(Object.assign(make("p", text), { dir: "auto" }), protocol.each_caption ? buttons(index) : "");
    return card;
  });
  byId("captions").replaceChildren(...cards, protocol.each_caption ? "" : buttons(0));
  Object.assign(byId("send"), { hidden: !protocol.each_caption, disabled: !complete() });
}

function draw() {
  const { item, protocol, answered, left } = state;
  Object.assign(byId("bar"), { max: Math.max(1, answered + left), value: answered });
  byId("count").textContent = left ? `${answered} done, up to ${left} left` : `${answered} done`;
  byId("undo").disabled = !state.undoable;
  byId("instructions").querySelector("h1").textContent = protocol.question;
  byId("instructions").querySelector("ul").replaceChildren(...protocol.instructions.map((text) => make("li", text)));
  byId("instructions").hidden = !reading;
  byId("task").hidden = reading || !item;
  byId("done").hidden = reading || !!item;
  if (item) drawTask(state);
}

function read(open) {
  reading = open;
  document.activeElement.blur();
  if (state) draw();
}

document.addEventListener("keydown", (event) => {
  if (!state || busy || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  const key = event.key.toLowerCase();
  const choice = Object.keys(state.protocol.choices)[Number(key) - 1];
  const several = state.item && state.protocol.each_caption;
  if (key === "enter" && event.target instanceof HTMLButtonElement) return;
  if (key === "h") read(!reading);
  else if (reading) key === "enter" && read(false);
  else if (key === "u") undo();
  else if (choice && state.item) choose(several ? current : 0, choice);
  else if (several && key === "enter" && complete()) submit();
  else if (several && (key === "arrowup" || key === "arrowdown")) {
    current = Math.max(0, Math.min(current + (key === "arrowup" ? -1 : 1), state.item.captions.length - 1));
    event.preventDefault();
    draw();
  }
});
byId("begin").onclick = () => read(false);
byId("help").onclick = () => read(!reading);
byId("undo").onclick = () => (document.activeElement.blur(), undo());
byId("send").onclick = submit;
send("next");
