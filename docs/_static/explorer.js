// Sliders over precomputed frames. Nothing is fetched until an explorer is about to be seen.

function loadCaptions(url) {
  return new Promise((resolve, reject) => {
    const script = Object.assign(document.createElement("script"), { src: `${url}/captions.js` });
    script.onload = () => resolve(script.captions);
    script.onerror = reject;
    document.head.append(script);
  });
}

function connectExplorer(figure) {
  const url = figure.dataset.frames;
  const sliders = [...figure.querySelectorAll("input")];
  const caption = figure.querySelector("figcaption");
  const frames = new Map();
  let captions;
  let requestCount = 0;
  let shownRequest = 0;

  const getPositions = () => sliders.map((slider) => slider.valueAsNumber);
  const getFrameIndex = (positions) =>
    positions.reduce((index, position, i) => index * (Number(sliders[i].max) + 1) + position, 0);

  function loadFrame(index) {
    if (!frames.has(index)) {
      const frame = Object.assign(new Image(), { src: `${url}/${index}.webp` });
      frames.set(index, frame.decode().then(() => frame));
    }
    return frames.get(index);
  }

  function prefetchNeighbours() {
    for (const [i, position] of getPositions().entries()) {
      for (const next of [position - 1, position + 1]) {
        if (next < 0 || next > sliders[i].max) continue;
        const index = getFrameIndex(getPositions().with(i, next));
        loadFrame(index).catch(() => frames.delete(index));
      }
    }
  }

  function updateReadouts() {
    for (const slider of sliders) {
      const text = JSON.parse(slider.dataset.values)[slider.valueAsNumber];
      slider.nextElementSibling.value = slider.ariaValueText = text;
    }
  }

  async function update() {
    updateReadouts();
    const [index, request] = [getFrameIndex(getPositions()), ++requestCount];
    try {
      const [frame, texts] = await Promise.all([loadFrame(index), (captions ??= loadCaptions(url))]);
      if (request < shownRequest) return; // a later frame arrived first
      shownRequest = request;
      for (const image of figure.querySelectorAll("img")) image.src = frame.src;
      caption.textContent = texts[index];
      prefetchNeighbours();
    } catch {
      frames.delete(index);
      captions = undefined;
      caption.textContent = "The figure for these values did not load. Check the connection.";
    }
  }

  updateReadouts();
  figure.addEventListener("input", update);
  new IntersectionObserver(
    (entries, observer) => {
      if (!entries.some((entry) => entry.isIntersecting)) return;
      observer.disconnect();
      update();
    },
    { rootMargin: "200px" },
  ).observe(figure);
}

document.querySelectorAll("figure.explorer").forEach(connectExplorer);
