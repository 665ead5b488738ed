// What CSS cannot do for a narrow page.

const isTooWide = (element) => element.scrollWidth > element.clientWidth + 1;

// An aligned equation first loses its alignment. A part that cannot break is then scaled down.
function fitEquations() {
  const equations = [...document.querySelectorAll("div.math")];
  for (const equation of equations) {
    equation.classList.remove("is-narrow");
    equation.style.fontSize = "";
  }
  for (const equation of equations.filter(isTooWide)) equation.classList.add("is-narrow");
  const ratios = equations.filter(isTooWide).map((x) => [x, x.clientWidth / x.scrollWidth]);
  for (const [equation, ratio] of ratios) equation.style.fontSize = `${97 * ratio}%`;
}

addEventListener("DOMContentLoaded", () => {
  for (const output of document.querySelectorAll(".output pre")) {
    const isCode = output.closest(".highlight-python");
    output.classList.toggle("has-columns", !isCode && /\S {2,}\S/.test(output.textContent));
  }
});

document.fonts.ready.then(fitEquations);
document.fonts.addEventListener("loadingdone", fitEquations);
document.addEventListener("toggle", fitEquations, true);
addEventListener("resize", fitEquations);

// A click shows a reduced figure at its full size, and another reduces it again.
document.addEventListener("click", ({ target }) => {
  if (target.matches(":is(.cell_output, .explorer) img:not(.is-split)")) target.classList.toggle("is-enlarged");
});
