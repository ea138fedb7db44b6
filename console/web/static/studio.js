// Turns a click in the cached page into a post of the studio's form. The page's own scripts never run.
"use strict";

const form = document.querySelector("[data-form=studio]");
const frame = document.getElementById("page");
let sent = false;

function send() {
  if (sent) return;
  form.requestSubmit(document.getElementById("update"));
}

form.addEventListener("submit", () => {
  sent = true;
  form.setAttribute("aria-busy", "true");
  sessionStorage.setItem("studio", JSON.stringify([frame.src, frame.contentWindow.scrollY, scrollY]));
});

function listen() {
  const page = frame.contentDocument;
  if (!page?.body || page.URL === "about:blank" || page.listened) return;
  page.listened = true;
  page.addEventListener("click", (event) => {
    event.preventDefault();
    const clicked = event.target.closest("[data-n]");
    if (!clicked || sent) return;
    form.elements.element.value = clicked.dataset.n;
    send();
  });
  // A long menu stands above most products, so the view starts at the heading, or where it last was.
  const [source, inside, outside] = JSON.parse(sessionStorage.getItem("studio") ?? "[]");
  const heading = page.querySelector("h1")?.getBoundingClientRect().top ?? 0;
  frame.contentWindow.scrollTo(0, source === frame.src ? inside : heading - 80);
  if (source === frame.src) scrollTo(0, outside);
  frame.dataset.ready = frame.src;
}
frame.addEventListener("load", listen);
if (frame.contentDocument?.readyState === "complete") listen();

function choose(radio) {
  radio.checked = true;
  const source = new URL(radio.dataset.page, location).href;
  if (frame.src !== source) {
    delete frame.dataset.ready;
    frame.src = source;
  }
}

form.addEventListener("focusin", (event) => {
  const radio = event.target.closest(".field")?.querySelector("input[name=target]");
  if (radio) choose(radio);
});
form.addEventListener("change", (event) => {
  if (event.target.name === "target") choose(event.target);
  // After a moment, so that a press of Publish that took the focus away goes first.
  else if ("shows" in event.target.dataset) setTimeout(send, 250);
});
