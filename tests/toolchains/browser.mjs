// Drives the pages that browser.rs wrote to the working folder. CHROMIUM names another browser.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const onPath = process.env.PATH.split(delimiter).map((folder) => join(folder, "chromium"));
const executablePath = process.env.CHROMIUM ?? onPath.find(existsSync);
assert.ok(executablePath, "there is no chromium on the PATH; install it, or set CHROMIUM");
const browser = await chromium.launch({ executablePath });
after(() => browser.close());

/** A test of one page, which also fails on an error, a breach of the page's policy or a request. */
function onPage(name, address, steps, options = {}) {
  test(name, async () => {
    const page = await browser.newPage({ offline: true, ...options });
    const faults = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (message) => faults.push(message.text()));
    page.on("request", (request) => request.isNavigationRequest() || faults.push(request.url()));
    await page.goto(new URL(address, pathToFileURL("./")).href);
    await page.waitForSelector("h1");
    await steps(page, (selector) => page.locator(selector).allTextContents());
    assert.deepEqual(faults, []);
    await page.close();
  });
}

onPage("the leaderboard sorts and changes protocol", "page.html", async (page, texts) => {
  assert.deepEqual(await texts("#leaderboard .entry"), ["zeta", "alpha"]);
  await page.click("#leaderboard button:text-is('Entry')");
  assert.deepEqual(await texts("#leaderboard .entry"), ["alpha", "zeta"]);
  await page.keyboard.press("Enter");
  assert.deepEqual(await texts("#leaderboard [aria-sort=descending]"), ["Entry"]);
  assert.equal((await texts("#leaderboard td.headline"))[0], "0.625");
  await page.click("a:text-is('Paper')");
  await page.waitForSelector("#leaderboard td.headline:text-is('0.750')");
  assert.equal(await page.locator("figure circle").count(), 4);
  assert.equal(await page.locator("#ablation .heat").count(), 12);
  assert.equal(await page.locator("#published tbody tr").count(), 8);
});

onPage("the tasks filter and sort", "page.html", async (page, texts) => {
  assert.equal((await texts("#tasks tbody th")).length, 50);
  await page.click("text=Show more");
  assert.equal((await texts("#tasks tbody th")).length, 60);
  await page.selectOption("#difficulty", "Type2_Contextual");
  await page.fill("#search", "TITLE __00");
  assert.deepEqual(await texts("[role=status]"), ["5 of 60 tasks"]);
  await page.selectOption("#context", "A");
  await page.click("#tasks button:text-is('alpha')");
  assert.deepEqual(await texts("#tasks td:last-child"), ["0.090", "0.070", "0.050", "0.010", "failed"]);
  await page.click("#tasks >> text=failed");
  assert.match(await page.textContent(".problem"), /The reviewer failed.*out of fuel/);
});

onPage("a task opens by keyboard, with remarks at their line", "page.html", async (page, texts) => {
  await page.keyboard.press("/");
  await page.keyboard.type("__01");
  for (let presses = 0; presses < 14 && !(await page.locator("#open-private__012:focus").count()); presses++) {
    await page.keyboard.press("Tab");
  }
  await page.keyboard.press("Enter");
  await page.waitForSelector("h1:text-is('Title of private__012'):focus");
  assert.deepEqual(await texts(".line:has-text('private_fee') + .loose b"), ["Comment 1", "Issue 1"]);
  assert.deepEqual(await texts(".outline .badge"), ["caught", "confirmed", "missed", "fabricated"]);
  assert.match(await page.textContent("#issue-0"), /Paired with Comment 1, similarity 0.80.*private reason/);
  assert.deepEqual(await texts("#terms tr:first-child > *"), ["Recall", "0.50 × 0.40", "+0.200"]);
  await page.press("#issue-0 button", "Enter");
  await page.waitForSelector("#comment-0:focus");
  await page.press("#context-1", "Enter");
  await page.waitForSelector("output:text-is('0.500')");
  assert.ok((await texts("pre")).includes("private context B"));
  await page.keyboard.press("]");
  await page.waitForSelector("h1:text-is('Title of private__013')");
  await page.keyboard.press("Escape");
  await page.waitForSelector("#leaderboard");
  assert.equal(await page.inputValue("#search"), "__01");
});

onPage("steps follow the list's filter, order and entry, and keep the focus", "page.html", async (page, texts) => {
  await page.selectOption("#difficulty", "Type2_Contextual");
  await page.fill("#search", "__01");
  await page.click("#tasks button:text-is('alpha')");
  await page.reload();
  assert.deepEqual(await texts("[role=status]"), ["5 of 60 tasks"]);
  await page.click("#tasks tbody th a >> nth=0");
  await page.click("summary:has-text('What the reviewer was shown')");
  assert.deepEqual(await texts("h1, output"), ["Title of private__019", "0.190"]);
  await page.focus("#next");
  for (const id of ["017", "015", "013", "011"]) {
    await page.keyboard.press("Enter");
    await page.waitForSelector(`h1:text-is('Title of private__${id}')`);
  }
  await page.keyboard.press("]");
  assert.deepEqual(await texts("h1, output, #next:focus kbd"), ["]", "Title of private__011", "0.110"]);
  assert.ok(await page.isVisible("pre:text-is('private context A')"));
  await page.click("#back");
  await page.waitForSelector("#open-private__011:focus");
});

onPage("a task that was linked to leads back to its row", "page.html#task=private__057", async (page) => {
  await page.keyboard.press("Escape");
  const row = await (await page.waitForSelector("#open-private__057:focus")).boundingBox();
  const head = await page.locator("#tasks thead").boundingBox();
  assert.ok(head.y >= 0 && head.y < row.y && row.y < page.viewportSize().height, JSON.stringify([head, row]));
});

for (const [address, target] of [
  ["crowd.html", "#search"],
  ["crowd.html#task=private__001", "#review"],
]) {
  onPage(`one Tab leads to ${target}`, address, async (page) => {
    await page.locator(".skip").focus();
    await page.keyboard.press("Enter");
    await page.waitForSelector(`${target}:focus`);
    assert.ok(await page.evaluate(() => document.querySelector("a, button").matches(".skip")));
    assert.ok((await page.locator(".choices a[tabindex='0']").count()) <= 2);
  });
}

onPage(
  "twelve entries at one x have a colour each, and labels that lead to them",
  "crowd.html",
  async (page, texts) => {
    const marks = await page
      .locator("figure >> nth=0")
      .locator(".mark")
      .evaluateAll((all) =>
        all.map((mark) => {
          const [circle, text, line] = ["circle", "text", "polyline"].map((part) => mark.querySelector(part));
          const [dot, label] = [circle.cy.baseVal.value, text.y.baseVal[0].value];
          const leads = Math.abs(line.points[0].y - dot) < 0.01 && Math.abs(line.points[2].y + 4 - label) < 0.01;
          return { colour: getComputedStyle(circle).fill, dot, label, leads };
        }),
      );
    assert.equal(new Set(marks.map(({ colour }) => colour)).size, 12);
    const downwards = marks.toSorted((a, b) => a.label - b.label);
    assert.ok(
      downwards.every(
        ({ dot, label, leads }, at) =>
          leads && (!at || (dot >= downwards[at - 1].dot && label > downwards[at - 1].label + 13)),
      ),
    );
    const ranks = (await texts("#leaderboard td.rank")).map(Number);
    assert.deepEqual(
      ranks,
      ranks.toSorted((a, b) => a - b),
    );
    await page.click("a:text-is('Paper')");
    await page.waitForSelector("#leaderboard td.rank", { state: "detached" });
  },
);

onPage("a judge that can't detect fabrication shows no rate", "real.html", async (page, texts) => {
  assert.ok(!(await texts("#leaderboard th, figure h2")).some((text) => /fabricat/i.test(text)));
  assert.deepEqual((await texts("#findings thead th")).slice(0, 4), ["Entry", "Precision", "Recall", "F1"]);
  assert.equal(await page.locator("#misses tbody tr").count(), 1);
});

onPage("a renamed file shows both its names", "real.html#task=snapshelf__164", async (_, texts) => {
  assert.ok((await texts(".file summary code")).includes("src/thumbnail.js → src/thumbnails.js"));
});

onPage(
  "a link leads straight to a record",
  "page.html#task=private__007&entry=alpha__judge_fixed",
  async (_, texts) => {
    assert.deepEqual(await texts("h1, output"), ["Title of private__007", "0.070"]);
  },
);

onPage(
  "the terms of a real record add up to its score",
  "real.html#task=ledger__412&protocol=paper",
  async (_, texts) => {
    const points = (await texts("#terms td:last-child")).map((text) => Number(text.replace("−", "-")));
    const score = Number(await texts("output"));
    assert.ok(
      score > 0.1 && Math.abs(points.reduce((sum, term) => sum + term) - score) < 0.005,
      `${points} = ${score}`,
    );
  },
);

onPage("a hidden report has scores and no tasks", "hidden.html#task=private__000", async (page, texts) => {
  assert.deepEqual(await texts("#leaderboard .entry"), ["zeta", "alpha"]);
  assert.equal(await page.locator("#tasks, .finding").count(), 0);
});

for (const view of ["", "#task=private__000", "#task=private__001"]) {
  const narrow = { viewport: { width: 360, height: 700 }, colorScheme: "dark" };
  const staysText = async (page) => {
    assert.match(await page.textContent("h1"), /<\/script><!--<script><img src=x/);
    assert.equal(await page.locator("img").count(), 0);
    assert.notEqual(await page.title(), "ran");
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
  };
  onPage(`markup stays text and fits a phone: ${view}`, `hostile.html${view}`, staysText, narrow);
}
