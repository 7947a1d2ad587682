// Times a page in headless Chromium: node tools/page/measure.cjs PAGE
// Each figure runs from the input to the second frame after the page is ready, so 33 ms is the least at 60 Hz.

const { execSync } = require("node:child_process");
const { pathToFileURL } = require("node:url");
const { chromium } = require("playwright-core");

/** Runs in the page. @param {string} name */
async function timeInput(name) {
  const press = (/** @type {string} */ key) => dispatchEvent(new KeyboardEvent("keydown", { key }));
  const search = /** @type {HTMLInputElement} */ (document.getElementById("search"));
  /** @type {Record<string, (round: number) => void>} */
  const inputs = {
    step: () => press("ArrowRight"),
    jump: (round) => press(round % 18 < 9 ? "PageDown" : "PageUp"),
    zoom: (round) => press(round % 2 ? "-" : "+"),
    search: (round) => {
      search.value = "replicas".slice(0, 1 + (round % 8));
      search.dispatchEvent(new Event("input"));
    },
  };
  const frame = () => new Promise(requestAnimationFrame);
  const times = [];
  press("Escape");
  press("Escape");
  press("Home");
  for (let round = 0; round < 40; round++) {
    const start = performance.now();
    inputs[name](round);
    do await frame();
    while (document.body.ariaBusy === "true");
    await frame();
    times.push(performance.now() - start);
  }
  return times.sort((a, b) => a - b);
}

async function main() {
  const browser = await chromium.launch({ executablePath: execSync("command -v chromium").toString().trim() });
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  const tools = await page.context().newCDPSession(page);
  await tools.send("Performance.enable", { timeDomain: "threadTicks" });
  let spent = 0;
  /** The milliseconds that the page's own thread has worked since the last call, which other load does not inflate. */
  const work = async () => {
    const { metrics } = await tools.send("Performance.getMetrics");
    const before = spent;
    spent = 1000 * (metrics.find(({ name }) => name === "TaskDuration")?.value ?? 0);
    return spent - before;
  };
  await page.goto(String(pathToFileURL(process.argv[2])));
  await page.waitForSelector('body[aria-busy="false"]');
  console.log(
    `open: ${Math.round(await page.evaluate(() => performance.now()))} ms, work ${Math.round(await work())} ms`,
  );
  for (const name of ["step", "jump", "zoom", "search"]) {
    const times = (await page.evaluate(timeInput, name)).map(Math.round);
    const each = Math.round((await work()) / times.length);
    console.log(`${name}: median ${times[times.length / 2]} ms, worst ${times.at(-1)} ms, mean work ${each} ms`);
  }
  await browser.close();
}

main();
