// Runs before a page's own scripts, and puts its timers on a clock that moves only when `step` is called.
// The clock stands still while a request waits its turn, so that the page's own timeouts do not fire,
// and it jumps over idle time, so that a timer of two seconds costs no wait.
(() => {
  const QUIET = 3000; // The clock runs for this many milliseconds after the text last grew,
  const LONGEST = 10000; // but no further than this, which ends pages that poll or animate.
  const SLICE = 200; // The most that one step covers, after its first timer.
  const GROWTH = 20; // A ticking counter adds fewer characters than this.
  const LITTLE_TEXT = 50;

  const { Promise, MutationObserver, setTimeout: realTimeout, requestAnimationFrame: realFrame } = window;
  const report = reportError.bind(window);

  function textLength(root) {
    let length = 0;
    for (let node = root.firstChild; node; node = node.nextSibling) {
      if (node.nodeType === 3) length += node.data.trim().length;
      else if (!/^(script|style|noscript)$/.test(node.localName)) length += textLength(node);
    }
    return length + (root.shadowRoot ? textLength(root.shadowRoot) : 0);
  }

  function makeClock() {
    const timers = new Map();
    const channel = new MessageChannel();
    let now = 0, lastId = 0, depth = 0, changed = false, mostText = 0, grewAt = 0;
    let requests = 0, stalled = 0, restless = 0;
    new MutationObserver(() => (changed = true)).observe(document, { childList: true, characterData: true, subtree: true });

    const nextTask = () => new Promise((resolve) => {
      channel.port1.onmessage = resolve;
      channel.port2.postMessage(0);
    });
    const sleep = (milliseconds) => new Promise((resolve) => realTimeout(resolve, milliseconds));
    const nextFrame = () => new Promise((resolve) => {
      realFrame(resolve);
      realTimeout(resolve, 500);
    });

    function earliest(limit) {
      let first;
      timers.forEach((timer) => {
        if (timer.due <= limit && (!first || timer.due < first.due)) first = timer;
      });
      return first;
    }

    function horizon() {
      const length = document.body ? textLength(document.body) : 0;
      if (length >= mostText + GROWTH) [mostText, grewAt] = [length, now];
      return length < LITTLE_TEXT ? LONGEST : Math.min(grewAt + QUIET, LONGEST);
    }

    // A request can start after the caller of `step` last looked. One whose end goes unseen holds the clock only briefly.
    const held = () => (requests > 0 || document.readyState === "loading") && stalled < 50;

    async function runUntil(limit) {
      for (let timer; !held() && (timer = earliest(limit)); ) {
        stalled = 0;
        now = Math.max(now, timer.due);
        if (timer.repeats) timer.due = now + Math.max(timer.delay, 10);
        else timers.delete(timer.id);
        depth = timer.depth;
        try {
          timer.run();
        } catch (error) {
          report(error);
        }
        await nextTask();
        depth = 0;
      }
    }

    return {
      now: () => now,
      holdUntil(ended) {
        const release = () => void (requests--, (stalled = 0));
        requests++;
        ended.then(release, release);
      },
      clear: (id) => void timers.delete(Number(id)),
      add(run, delay, repeats) {
        // As in the HTML standard, a chain of timers is slowed, or it could keep the clock from moving.
        delay = Math.max(delay | 0, depth > 4 ? 4 : 0);
        timers.set(++lastId, { id: lastId, run, delay, repeats, due: now + delay, depth: depth + 1 });
        return lastId;
      },
      // Runs the next timers, and says whether the page has nothing left to do.
      async step() {
        if (held()) {
          stalled++;
          await sleep(10);
          return false;
        }
        const limit = horizon(), first = earliest(limit);
        if (first) {
          await runUntil(Math.min(first.due + SLICE, limit));
          return false;
        }
        // Observers, storage and messages are not on the clock, so they get a moment of real time.
        changed = false;
        await nextFrame();
        await sleep(mostText || restless ? 30 : 300);
        await nextTask();
        if (earliest(limit)) return false;
        return (!changed && document.readyState === "complete") || ++restless > 30;
      },
    };
  }

  // WebRTC opens sockets to list the machine's addresses, even though Chromium's flags let it send nothing.
  delete window.RTCPeerConnection;
  delete window.webkitRTCPeerConnection;
  // A URL such as mailto: would start another program, and would stop the page from loading.
  window.navigation?.addEventListener("navigate", (event) => {
    if (!/^https?:/.test(event.destination.url) && window === top) event.preventDefault();
  });

  let clock;
  try {
    clock = top.__tidecrawlClock || makeClock();
  } catch {
    return; // This frame has another origin than the page, and its content is not read.
  }
  Object.defineProperty(window, "__tidecrawlClock", { value: clock });

  const timer = (repeats) => (handler, delay, ...rest) =>
    clock.add(() => (typeof handler === "function" ? handler.apply(window, rest) : (0, eval)(String(handler))), delay, repeats);
  window.setTimeout = timer(false);
  window.setInterval = timer(true);
  window.requestAnimationFrame = (handler) => clock.add(() => handler(performance.now()), 33);
  window.requestIdleCallback = (handler) => clock.add(() => handler({ didTimeout: false, timeRemaining: () => 50 }), 20);
  window.clearTimeout = window.clearInterval = window.cancelAnimationFrame = window.cancelIdleCallback = clock.clear;
  AbortSignal.timeout = (delay) => {
    const controller = new AbortController();
    clock.add(() => controller.abort(new DOMException("signal timed out", "TimeoutError")), delay);
    return controller.signal;
  };
  Object.defineProperty(XMLHttpRequest.prototype, "timeout", { get: () => 0, set() {} });

  const holding = (real) => function (...given) {
    const result = real.apply(this, given);
    clock.holdUntil(result);
    return result;
  };
  window.fetch = holding(fetch.bind(window));
  for (const name of ["text", "json", "arrayBuffer", "blob"]) Response.prototype[name] = holding(Response.prototype[name]);
  const realSend = XMLHttpRequest.prototype.send;
  XMLHttpRequest.prototype.send = function (...given) {
    realSend.apply(this, given);
    if (this.readyState !== this.DONE) clock.holdUntil(new Promise((resolve) => this.addEventListener("loadend", resolve)));
  };

  const realNow = Date.now, realElapsed = performance.now.bind(performance);
  performance.now = () => realElapsed() + clock.now();
  const dateNow = (Date.now = () => realNow() + clock.now());
  window.Date = Date.prototype.constructor = new Proxy(Date, {
    construct: (target, given, subclass) => Reflect.construct(target, given.length ? given : [dateNow()], subclass),
  });

  // The tab's history holds other pages, and the page's sandbox would make setting the domain throw.
  History.prototype.back = History.prototype.forward = History.prototype.go = () => {};
  Object.defineProperty(Document.prototype, "domain", { set() {} });

  // A page that is invisible and still costs no painting while it waits.
  const still = new CSSStyleSheet();
  still.replaceSync(`html { opacity: 0 !important }
    *, ::before, ::after { animation-duration: 1ms !important; animation-iteration-count: 1 !important }`);
  document.adoptedStyleSheets = [still];
})();
