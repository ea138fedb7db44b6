// Writes the document as HTML, and stops soon after `limit` characters. Unlike `outerHTML` it includes open
// shadow roots and the content of frames, and leaves out `noscript`. It runs apart from the page's scripts.
(limit) => {
  const VOID = /^(area|base|basefont|bgsound|br|col|embed|frame|hr|img|input|keygen|link|meta|param|source|track|wbr)$/;
  const RAW = /^(script|style|xmp|noembed|noframes)$/;
  const ENTITIES = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;" };
  const escape = (text, special) => text.replace(special, (character) => ENTITIES[character]);
  const quote = (text) => `"${escape(text, /[&<>"]/g)}"`;
  // A form's fields hide the form's own properties of the same name.
  const getter = (type, name) => Function.prototype.call.bind(Object.getOwnPropertyDescriptor(type.prototype, name).get);
  const [nameOf, attributesOf, shadowOf] = ["localName", "attributes", "shadowRoot"].map((name) => getter(Element, name));
  const [typeOf, childrenOf] = ["nodeType", "childNodes"].map((name) => getter(Node, name));

  const pending = [document.documentElement ?? ""];
  const addChildren = (node) => {
    for (const child of [...childrenOf(node)].reverse()) pending.push(child);
  };

  function startTag(element, name) {
    let tag = `<${name}`;
    for (let { name: key, value } of attributesOf(element)) {
      const isUrl = key === "href" || key === "src";
      if (isUrl && (element.ownerDocument !== document || name === "base") && URL.canParse(value, element.baseURI)) {
        value = name === "base" ? element.baseURI : new URL(value, element.baseURI).href;
      }
      tag += ` ${key}=${quote(value)}`;
    }
    return `${tag}>`;
  }

  function open(element) {
    const name = nameOf(element);
    if (name === "noscript") return "";
    if (name === "meta" && (element.hasAttribute("charset") || /^content-type$/i.test(element.httpEquiv))) return "";
    if (name === "iframe" && element.contentDocument?.body?.textContent.trim() && !element.hidden) {
      pending.push("</div>");
      addChildren(element.contentDocument.body);
      return `<div data-frame=${quote(element.src)}>`;
    }
    const tag = startTag(element, name);
    if (VOID.test(name)) return tag;
    if (RAW.test(name)) return `${tag}${element.textContent.replace(RegExp(`</(?=${name})`, "gi"), "<\\/")}</${name}>`;
    pending.push(`</${name}>`);
    if (name !== "iframe") addChildren((name === "template" && element.content) || element);
    if (shadowOf(element)) {
      pending.push("</template>");
      addChildren(shadowOf(element));
      pending.push('<template shadowrootmode="open">');
    }
    if (element !== document.head) return tag;
    // A router may have changed the address, against which the page's relative links are meant.
    const first = performance.getEntriesByType("navigation")[0]?.name ?? "";
    const moved = first.split("#")[0] !== document.URL.split("#")[0] && !document.querySelector("base[href]");
    return `${tag}<meta charset="utf-8">${moved ? `<base href=${quote(document.URL)}>` : ""}`;
  }

  let html = "<!DOCTYPE html>";
  while (pending.length && html.length < limit) {
    const next = pending.pop();
    if (typeof next === "string") html += next;
    else if (typeOf(next) === Node.ELEMENT_NODE) html += open(next);
    else if (typeOf(next) === Node.TEXT_NODE) html += escape(next.data, /[&<>]/g);
  }
  return html.slice(0, limit).toWellFormed();
}
