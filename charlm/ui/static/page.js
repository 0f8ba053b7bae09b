// What only the browser can do. Text is read from the page and written as text, never as markup.
(() => {
  const query = new URLSearchParams(location.search);
  const one = (selector) => document.querySelector(selector);
  const chinese = () => one("#header h1")?.dataset.language !== "en";
  if (query.get("embed") === "1") document.documentElement.classList.add("embedded");

  // The Enter that picks a character in an input method must not submit.
  for (const type of ["keydown", "keypress"]) {
    addEventListener(type, (event) => {
      if (event.key === "Enter" && (event.isComposing || event.keyCode === 229)) event.stopPropagation();
    }, true);
  }

  addEventListener("click", (event) => {
    const bar = event.target.closest?.("#bars .bar");
    if (!bar) return;
    const field = one("#inside-text textarea");
    field.value += bar.dataset.token;
    field.dispatchEvent(new Event("input", { bubbles: true }));
    if (event.detail === 0) field.focus(); // by keyboard: the bar is about to be redrawn
  });

  // Gradio says in English alone that its queue is full.
  new MutationObserver(() => {
    for (const toast of document.querySelectorAll(".toast-message-text")) {
      if (chinese() && /currently busy|Queue is full/.test(toast.textContent)) toast.textContent = "此刻人多，请稍后再试。";
    }
  }).observe(document.documentElement, { childList: true, subtree: true });

  function tell(button, message, text) {
    one("#told")?.remove();
    const told = Object.assign(document.createElement("p"), { id: "told", textContent: message });
    told.setAttribute("role", "status");
    if (text) {
      const field = Object.assign(document.createElement("textarea"), { value: text, readOnly: true });
      field.setAttribute("aria-label", message);
      told.append(field);
    } else {
      setTimeout(() => told.remove(), 2500);
    }
    (one(button).closest(".actions") ?? one(button)).after(told);
    told.querySelector("textarea")?.select();
  }

  async function copy(button, text) {
    try {
      if (document.featurePolicy?.allowsFeature("clipboard-write") === false) throw new Error("not allowed");
      await navigator.clipboard.writeText(text);
      tell(button, chinese() ? "已复制" : "Copied");
    } catch {
      // A frame without clipboard-write, or a page served without https.
      tell(button, chinese() ? "请手动复制：" : "Copy this:", text);
    }
  }

  function save(blob, name) {
    const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(blob), download: name });
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60000);
  }

  const lines = () => [...document.querySelectorAll("#poem .line")].map((line) => line.textContent);
  const story = () => one("#novel .story").textContent;

  // Drawn here, in the visitor's own fonts: the picture has every glyph that the page has.
  function savePicture() {
    const verse = one("#poem .verse");
    if (!verse) return;
    const vertical = verse.classList.contains("vertical");
    const rows = lines().map((line) => [...line].slice(0, -1));
    const [size, along, across, margin] = [84, 104, 136, 170];
    const extent = [Math.max(...rows.map((row) => row.length)) * along, rows.length * across];
    const [width, height] = (vertical ? extent.reverse() : extent).map((side) => side + 2 * margin);
    const canvas = Object.assign(document.createElement("canvas"), { width, height });
    const pen = canvas.getContext("2d");
    const family = getComputedStyle(verse).fontFamily;
    pen.fillStyle = "#f8f2e4";
    pen.fillRect(0, 0, width, height);
    Object.assign(pen, { strokeStyle: "#c9b998", lineWidth: 3, textAlign: "center", textBaseline: "middle" });
    pen.strokeRect(44, 44, width - 88, height - 88);
    Object.assign(pen, { fillStyle: "#26211c", font: `${size}px ${family}` });
    rows.forEach((row, r) => row.forEach((character, c) => {
      const [inLine, ofLine] = [margin + (c + 0.5) * along, margin + (r + 0.5) * across];
      pen.fillText(character, ...(vertical ? [width - ofLine, inLine] : [inLine, ofLine]));
    }));
    const [x, y] = [vertical ? 110 : width - 110, height - 110];
    pen.fillStyle = "#a5321f";
    pen.fillRect(x - 32, y - 32, 64, 64);
    Object.assign(pen, { fillStyle: "#f8f2e4", font: `46px ${family}` });
    pen.fillText("詩", x, y + 2);
    canvas.toBlob((blob) => save(blob, `${rows[0].join("")}.png`));
  }

  window.charlm = {
    savePicture,
    copyPoem: () => copy("#copy-poem", lines().join("").replaceAll("。", "。\n").trim()),
    sharePoem: () => copy(
      "#share-poem",
      `${location.origin}${location.pathname}?${new URLSearchParams({ poem: lines().join("") })}`,
    ),
    copyStory: () => copy("#copy-novel", story()),
    downloadStory: () => save(new Blob([story()], { type: "text/plain;charset=utf-8" }), "story.txt"),
    copySnippet: () => copy("#copy-snippet", one("#snippet textarea").value),
  };
})();
