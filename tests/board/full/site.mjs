// Drives the board that main.rs started, as a visitor and as a team. CHROMIUM names another browser.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { after, test } from "node:test";
import { chromium } from "playwright-core";

const { BOARD, TOKEN, HOSTILE, CHROMIUM, PATH } = process.env;
const onPath = PATH.split(delimiter).map((folder) => join(folder, "chromium"));
const executablePath = CHROMIUM ?? onPath.find(existsSync);
assert.ok(executablePath, "there is no chromium on the PATH; install it, or set CHROMIUM");
const browser = await chromium.launch({ executablePath });
after(() => browser.close());

/** A visit that also fails on an error, a dialog, a breach of the policy or a request to another site. */
function visit(name, steps, options = {}) {
  test(name, async () => {
    const page = await browser.newPage({ baseURL: BOARD, ...options });
    page.setDefaultTimeout(120_000);
    const faults = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("dialog", (dialog) => faults.push(dialog.message()));
    page.on("console", (message) => /status of 4/.test(message.text()) || faults.push(message.text()));
    page.on("request", (request) => request.url().startsWith(BOARD) || faults.push(request.url()));
    await page.goto("/");
    await steps(page);
    assert.deepEqual(faults, []);
    await page.close();
  });
}

async function tabTo(page, target) {
  await target.waitFor();
  for (let presses = 0; presses < 40; presses++) {
    if (await target.evaluate((element) => element === document.activeElement)) return;
    await page.keyboard.press("Tab");
  }
  assert.fail(`the keyboard doesn't reach ${target}`);
}

async function press(page, role, name) {
  await tabTo(page, page.getByRole(role, { name, exact: true }));
  await Promise.all([page.waitForEvent("load"), page.keyboard.press("Enter")]);
}

async function signIn(page, token) {
  await tabTo(page, page.getByLabel("Your team's token"));
  await page.keyboard.type(token);
  await press(page, "button", "Sign in");
}

async function upload(page, file) {
  await press(page, "link", "Submit");
  await tabTo(page, page.getByLabel("Name on the leaderboard"));
  await page.keyboard.type("acme one");
  await tabTo(page, page.getByLabel("Component"));
  await page.getByLabel("Component").setInputFiles(file);
  await press(page, "button", "Submit");
}

visit("a stranger's names stay text, and an entry shows its digest and conditions", async (page) => {
  const row = page.getByRole("row").filter({ hasText: HOSTILE });
  assert.deepEqual(await row.locator("bdi").allTextContents(), [HOSTILE, HOSTILE]);
  assert.match(await row.textContent(), /^=1.*0\.\d{3}–\d\.\d{3}/);
  assert.equal(await page.getByRole("row").filter({ hasText: "baseline" }).count(), 1);
  await press(page, "link", HOSTILE);
  assert.equal(await page.textContent("h1"), HOSTILE);
  assert.match(await page.textContent("main"), /sha256:[0-9a-f]{64}.*Judge.*similarity/s);
  assert.equal(await page.locator("img").count(), 0);
});

visit("a team signs in, uploads and follows it to its score, by keyboard", async (page) => {
  await press(page, "link", "Your submissions");
  await signIn(page, "wrong");
  assert.match(await page.getByRole("alert").textContent(), /not valid/);
  await signIn(page, TOKEN);
  assert.equal(await page.evaluate(() => document.cookie), "");
  await upload(page, "broken.wasm");
  assert.match(await page.getByRole("alert").textContent(), /not a WebAssembly component/);
  await upload(page, "acme.wasm");
  await page.waitForSelector(".badge:text-is('scored')");
  await press(page, "button", "Choose for the final ranking");
  await page.waitForSelector(".badge:text-is('chosen')");
  await press(page, "link", "Every issue and verdict on the open split");
  await page.waitForSelector("text=ledger__412");
  await page.goBack();
  await press(page, "button", "Sign out acme");
  assert.equal((await page.goto("/submissions")).status(), 401);
});

visit(
  "every page fits a phone",
  async (page) => {
    const entry = await page.getByRole("link", { name: HOSTILE }).getAttribute("href");
    await page.goto("/submit");
    await signIn(page, TOKEN);
    const own = await page.getByRole("link", { name: "acme one" }).getAttribute("href");
    for (const path of ["/", entry, "/submit", "/submissions", own, "/status"]) {
      await page.goto(path);
      assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= 360), path);
    }
  },
  { viewport: { width: 360, height: 740 } },
);
