// usage: node in_browser.js CHROMIUM SPEEDSCOPE_FILE SVG_FILE
const assert = require('node:assert/strict');
const fs = require('node:fs');
const {pathToFileURL} = require('node:url');
const Ajv = require('ajv');
const {chromium} = require('playwright-core');

const [executablePath, speedscopeFile, svgFile] = process.argv.slice(2);

async function checkSpeedscope(page) {
  const profile = JSON.parse(fs.readFileSync(speedscopeFile, 'utf8'));
  const validate = new Ajv({strict: false}).compile(require('speedscope/dist/release/file-format-schema.json'));
  assert(validate(profile), JSON.stringify(validate.errors));
  console.log("ok: speedscope's schema accepts the file");

  await page.goto(pathToFileURL(require.resolve('speedscope/dist/release/index.html')).href);
  await page.setInputFiles('input[type=file]', {name: 'a.speedscope.json', mimeType: 'application/json',
                                                buffer: fs.readFileSync(speedscopeFile)});
  await page.getByText(profile.profiles[0].name).first().waitFor();
  await page.screenshot({path: 'speedscope.png'});
  console.log('ok: speedscope opens the file');
}

async function checkSvg(page) {
  await page.goto(pathToFileURL(svgFile).href);
  const rects = page.locator('g > rect');
  const widths = () => rects.evaluateAll(all => all.map(rect => rect.getBoundingClientRect().width));
  const overflowing = () => page.locator('g').evaluateAll(all => all.filter(
    ({children: [, rect, text]}) => text.getComputedTextLength() > rect.width.baseVal.value).length);
  const before = await widths(), whole = before[0];
  assert(before.length > 1 && whole > 0);
  assert.equal(await overflowing(), 0);
  assert((await rects.first().boundingBox()).y < page.viewportSize().height, 'the root is out of sight');
  await page.screenshot({path: 'svg.png'});
  console.log(`ok: Chromium draws ${before.length} boxes, each with its label inside`);

  const chosen = before.findIndex(width => width > whole / 20 && width < whole / 2);
  await rects.nth(chosen).click();
  assert(Math.abs((await widths())[chosen] - whole) < 1.5);
  assert.equal(await overflowing(), 0);
  await page.screenshot({path: 'svg-zoomed.png'});
  await rects.first().click();
  (await widths()).forEach((width, i) => assert(Math.abs(width - before[i]) < 0.1));
  console.log('ok: a click zooms in, and one on the root zooms out');

  const name = await page.locator('g').nth(chosen).getAttribute('data-name');
  page.once('dialog', dialog => dialog.accept(name));
  await page.keyboard.press('/');
  assert.equal(await page.locator('g').nth(chosen).getAttribute('class'), 'found');
  const share = parseFloat((await page.locator('#search').textContent()).slice(name.length + 1));
  assert(share >= 100 * before[chosen] / whole - 0.2 && share <= 100, `${name} has ${share}%`);
  await page.keyboard.press('Escape');
  assert.equal(await page.locator('.found').count(), 0);
  console.log('ok: / searches and gives the share, and Esc clears');
}

(async () => {
  const browser = await chromium.launch({executablePath, args: ['--disable-quic', '--enable-unsafe-swiftshader']});
  try {
    const page = await browser.newPage({viewport: {width: 1220, height: 300}, offline: true});
    page.on('pageerror', error => assert.fail(error));
    await checkSvg(page);
    await page.setViewportSize({width: 1220, height: 900});
    await checkSpeedscope(page);
  } finally {
    await browser.close();
  }
})();
