// What a user does with the pages that mod.rs makes.

const assert = require("node:assert/strict");
const { execSync } = require("node:child_process");
const { after, before, test } = require("node:test");
const { pathToFileURL } = require("node:url");
const { chromium } = require("playwright-core");

const { PAGES, START, MARKUP } = process.env;
const WEB = "deployments.apps/shop/web";

let browser;
before(async () => {
  browser = await chromium.launch({ executablePath: execSync("command -v chromium").toString().trim() });
});
after(() => browser.close());

/** Runs a check on a page, which must raise no error and ask for nothing but itself. */
function withPage(name, address, check) {
  test(name, async () => {
    const page = await browser.newPage({ viewport: { width: 1440, height: 900 }, colorScheme: "light" });
    const trouble = [];
    page.on("pageerror", (error) => trouble.push(error.stack));
    page.on("console", (message) => trouble.push(message.text()));
    page.on("request", (request) => request.isNavigationRequest() || trouble.push(request.url()));
    await page.goto(`${pathToFileURL(PAGES)}/${address}`);
    const sees = (selector, text) => page.locator(selector, { hasText: text }).first().waitFor();
    try {
      await check(page, sees);
    } finally {
      await page.close();
      assert.deepEqual(trouble, []);
    }
  });
}

const revision = (offset) => Number(START) + offset;
const heading = (offset) => new RegExp(`^Revision ${revision(offset)}\\D`);

withPage("it opens at the first finding, and evidence leads to its moment", "shop.html", async (page, sees) => {
  await sees("article", "autoscaler and shop-operator fight over .spec.replicas");
  await sees("#field-name", ".spec.replicas");
  await sees("#turns .selected", "taken from shop-operator (Apply)");
  await page.locator(".evidence", { hasText: "refused" }).click();
  await sees("#write-name", "rejected");
  await sees(".refusal", 'conflict with "autoscaler"');
  await sees(".request", "replicas: 2");
});

withPage("keys step through events, with each one's diff and owners", "shop.html#rev=1", async (page, sees) => {
  await sees("#write-name", "Revision 1");
  await page.keyboard.press("Home");
  await sees("#object-name", "Namespace shop");
  for (let step = 0; step < 8; step++) await page.keyboard.press("ArrowRight");
  await sees(".diff", "~ .spec.replicas: 2 -> 5");
  await sees(".line.fresh", "autoscaler (Update /scale)  replicas: 5");
  await page.keyboard.press("Shift+ArrowLeft");
  await sees(".diff", ".status.readyReplicas");
  const owners = page
    .locator(".line", { has: page.getByTitle(".status.replicas", { exact: true }) })
    .locator(".owners");
  assert.equal(await owners.getAttribute("title"), "deployment-controller (Update /status)");
  await page.keyboard.press("ArrowUp");
  await sees("#object-name", "ConfigMap shop/settings");
  await page.keyboard.press("End");
  await page.keyboard.press("Escape");
  await sees("#object-name", "Deployment shop/web");
});

withPage("the scrubber and the lanes move the cursor", `shop.html#object=${WEB}`, async (page, sees) => {
  await sees("#pin", "Pinned");
  const { x, y, width } = await page.locator("#scrubber").boundingBox();
  await page.mouse.move(x + width / 2, y + 20);
  await page.mouse.down();
  await page.mouse.move(x - 30, y + 90, { steps: 5 });
  await page.mouse.up();
  await sees("#write-name", heading(1));
  await page.locator("#blame.empty").waitFor();
  await page
    .locator(".lane", { hasText: "worker" })
    .locator("canvas")
    .click({ position: { x: width - 2, y: 10 } });
  await sees("#object-age", "deleted at revision");
  await page.fill("#revision", String(revision(4)));
  await page.keyboard.press("Enter");
  await sees("#write-name", heading(4));
});

withPage("a click on a field shows its band in its owners' colours", `shop.html#object=${WEB}`, async (page, sees) => {
  await page.locator(".text", { hasText: "  replicas: 5" }).click();
  await sees(".turn", "forced away from autoscaler");
  const painted = await page.locator("#bands canvas").evaluate((canvas) => {
    const { data } = canvas.getContext("2d").getImageData(0, canvas.height - 2, canvas.width, 1);
    const pixels = Array.from({ length: canvas.width }, (_, x) => [...data.slice(4 * x, 4 * x + 4)]);
    const hex = (pixel) =>
      `#${pixel
        .slice(0, 3)
        .map((it) => it.toString(16).padStart(2, "0"))
        .join("")}`;
    return pixels
      .filter((pixel) => pixel[3] === 255)
      .map(hex)
      .filter((it, at, all) => it !== all[at - 1]);
  });
  const colourOf = (name) =>
    page.locator("#managers .chip", { hasText: name }).evaluate((chip) => chip.style.getPropertyValue("--colour"));
  const round = [await colourOf("shop-operator"), await colourOf("autoscaler")];
  assert.deepEqual(painted, [...round, ...round, ...round, ...round]);
  await page.locator(".text", { hasText: /^spec:/ }).click();
  await sees(".band", ".progressDeadlineSeconds");
});

withPage("a search narrows the events and lanes, and a link brings it all back", "shop.html", async (page, sees) => {
  await sees("#field-name", ".spec.replicas");
  await page.click("#events-tab");
  await page.keyboard.press("/");
  await page.keyboard.type("WEB conflict");
  await sees("#events-tab", /^events1$/);
  assert.equal(await page.locator(".lane").count(), 1);
  await page.waitForURL(/after=1.*q=WEB\+conflict$/);
  await page.reload();
  await sees("#write-name", "rejected");
  await sees("#turns .selected", "refused");
  assert.equal(await page.inputValue("#search"), "WEB conflict");
  await page.fill("#search", "");
  await page.locator("#managers button", { hasText: "kubectl-edit" }).click();
  await sees("#events-tab", /^events2$/);
  await sees("#findings-tab", /^findings0$/);
});

withPage("an object's text stays text, and a Secret's is hidden", "shop.html#q=banner", async (page, sees) => {
  await page.locator(".entry").click();
  await sees(".line", JSON.stringify(MARKUP));
  await sees(".diff", JSON.stringify(MARKUP));
  assert.equal(await page.locator("img").count(), 0);
  await page.fill("#search", "login password");
  await sees(".diff", '.data.password: "<secret 1>" -> "<secret 3>"');
});

withPage("markers and notes show", "sites.html#q=compacted", async (page, sees) => {
  await page.locator(".entry").click();
  await sees("#write-body", "compacted up to revision 7");
  await page.fill("#search", "site-07 operator");
  await sees(".note", /^reconcile \d+ of Site/);
});

withPage("the theme follows the system until it is switched", "shop.html", async (page, sees) => {
  await sees("#field-name", ".spec.replicas");
  const ground = () => page.evaluate(() => getComputedStyle(document.documentElement).backgroundColor);
  const light = await ground();
  await page.emulateMedia({ colorScheme: "dark" });
  assert.notEqual(await ground(), light);
  await page.click("#theme");
  assert.equal(await ground(), light);
});

withPage("a link that makes no sense does no harm", "shop.html#rev=x&after=-3&object=y&field=z", async (_, sees) => {
  await sees("#lane-count", "6 objects");
});

withPage("a cluster that nobody wrote to shows its own objects", "new.html", async (_, sees) => {
  await sees("#write-name", heading(0));
});

withPage("a large history makes only what is in sight, and zooms", "crowd.html#tab=events", async (page, sees) => {
  await sees(".entry.selected", "Deployment");
  assert.ok((await page.locator(".entry, .lane").count()) < 60);
  await page.keyboard.press("Home");
  await sees(".entry.selected", "Namespace shop");
  for (let step = 0; step < 16; step++) await page.keyboard.press("+");
  await page.locator("#window").waitFor();
  const ticks = (await page.locator("#axis span").allTextContents()).map(Number);
  assert.ok(ticks.length > 0 && ticks.every((tick) => tick <= revision(8)), String(ticks));
});
