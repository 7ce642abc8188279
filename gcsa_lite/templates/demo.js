// gcsa-fewshot on stored vectors, for the site's home page. It follows model/few_shot.py, and DEMO is data/demo.json.
"use strict";

const SHARPNESS = 20, NULL_COSINE = 0.4, NEIGHBOURS = 300;

const dot = (a, b) => a.reduce((total, value, i) => total + value * b[i], 0);
const add = (a, b) => a.map((value, i) => value + b[i]);
const relu = vector => vector.map(value => Math.max(value, 0));
const unit = vector => {
  const length = Math.sqrt(dot(vector, vector)) || 1; // a key is zero if no word stands before its entry
  return vector.map(value => value / length);
};
const unpack = packed => unit(Array.from(Int8Array.from(atob(packed), character => character.charCodeAt(0))));
const softmax = scores => {
  const highest = Math.max(...scores), powers = scores.map(score => Math.exp(score - highest));
  const total = powers.reduce((a, b) => a + b);
  return powers.map(power => power / total);
};

for (const entry of DEMO.entries) entry.keys = entry.keys.map(unpack);
for (const word of [...DEMO.pile, ...DEMO.sentences.flatMap(sentence => sentence.words)]) {
  word.vector = unpack(word.vector);
}

// What the network is told of a list: its mean key in each view, and the words that attention may borrow from.
function keysOf(entries) {
  const means = [0, 1, 2, 3].map(view => unit(entries.map(entry => entry.keys[view]).reduce(add)));
  const neighbours = DEMO.pile
    .filter(word => !entries.some(entry => entry.form === word.form))
    .map(word => ({ key: word.vector, value: word.weight * dot(word.vector, means[0]) }))
    .sort((a, b) => b.value - a.value)
    .slice(0, NEIGHBOURS);
  const own = entries.map(entry => ({ key: entry.keys[0], value: dot(entry.keys[0], means[0]) }));
  return { means, known: [...own, ...neighbours] };
}

function similarities(vector, textVector, { means, known }) {
  const cosines = [...known.map(({ key }) => dot(vector, key)), NULL_COSINE];
  const borrowed = dot(known.map(({ value }) => value), softmax(cosines.map(cosine => SHARPNESS * cosine)));
  const four = [...means.slice(0, 3).map(mean => dot(vector, mean)), dot(textVector, means[3])];
  return [...four, borrowed].map(value => 10 * value);
}

const times = (name, vector) => DEMO.network[name].map(row => dot(row, vector));
const linear = (name, vector) => add(times(`${name}.weight`, vector), DEMO.network[`${name}.bias`]);

// A GCN in which a word has at most one arc. With none, only the bias is left.
function heard(name, vector) {
  const bias = DEMO.network[`${name}.bias`];
  return relu(vector ? add(times(`${name}.linear.weight`, vector), bias) : bias);
}

function network(inputs) {
  let h = inputs.map(input => relu(linear("input", input)));
  for (const layer of ["layers.0", "layers.1"]) {
    h = h.map((own, i) => {
      const sides = add(heard(`${layer}.from_left`, h[i - 1]), heard(`${layer}.from_right`, h[i + 1]));
      return add(own, relu(add(linear(`${layer}.own`, own), sides)));
    });
  }
  return h.map(vector => linear("output", vector)[0]);
}

// For each sentence, each word's logit, its logit with no arcs, and its attention among the entries.
function judge(forms) {
  const entries = DEMO.entries.filter(entry => forms.includes(entry.form)), keys = keysOf(entries);
  return DEMO.sentences.map(({ words }) => {
    const textVector = unit(words.map(word => word.vector).reduce(add));
    const inputs = words.map(word => [...similarities(word.vector, textVector, keys), ...word.facts]);
    return network(inputs).map((logit, i) => {
      const shares = softmax(entries.map(entry => SHARPNESS * dot(words[i].vector, entry.keys[0])));
      return { logit, alone: network([inputs[i]])[0], attention: entries.map((entry, j) => [entry, shares[j]]) };
    });
  });
}

// The page. Every text goes in through textContent.
const root = document.getElementById("demo"), words = root.dataset, isEnglish = words.language === "en";
const part = name => root.querySelector(`.${name}`);
const scoreOf = logit => (1 / (1 + Math.exp(DEMO.cut - logit))).toFixed(2);
const nameOf = form => (isEnglish && form in DEMO.glosses ? `${form} (${DEMO.glosses[form]})` : form);

function element(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

function explain(form, { logit, alone, attention }) {
  const why = part("why");
  why.replaceChildren();
  const numbers = words.why.replace("{0}", nameOf(form)).replace("{1}", scoreOf(alone)).replace("{2}", scoreOf(logit));
  element(why, "p", { textContent: numbers });
  for (const [entry, share] of attention.sort((a, b) => b[1] - a[1]).slice(0, 5)) {
    const row = element(why, "label");
    element(row, "meter", { value: share });
    row.append(` ${Math.round(100 * share)}% ${nameOf(entry.form)}`);
  }
}

function show() {
  const forms = [...root.querySelectorAll("input:checked")].map(box => box.value);
  const judged = forms.length ? judge(forms) : [], flagged = [];
  part("sentences").replaceChildren();
  part("why").textContent = words.point;
  DEMO.sentences.forEach((sentence, number) => {
    const line = element(part("sentences"), "li"), buttons = [];
    sentence.words.forEach(({ form, facts: [isPunctuation] }, i) => {
      const result = judged[number]?.[i];
      if (isPunctuation || !result) return line.append(form);
      // Tab stops once in each sentence, and the arrow keys move along it.
      const button = element(line, "button", { textContent: form, lang: "zh", tabIndex: buttons.length ? -1 : 0 });
      const place = buttons.push(button) - 1;
      button.onkeydown = ({ key }) => buttons[place + { ArrowLeft: -1, ArrowRight: 1 }[key]]?.focus();
      button.onmouseenter = button.onfocus = button.onclick = () => explain(form, result);
      if (result.logit >= DEMO.cut) {
        button.className = "flagged";
        flagged.push(nameOf(form));
      }
    });
    if (isEnglish) element(line, "small", { textContent: sentence.gloss });
  });
  const found = flagged.join(isEnglish ? ", " : "、") || "–";
  part("found").textContent = forms.length ? `${words.found} ${found}` : words.empty;
}

function choose(list) {
  for (const box of root.querySelectorAll("input")) box.checked = box.name === list;
  show();
}

for (const row of root.querySelectorAll("[data-list]")) {
  const list = row.dataset.list;
  row.querySelector("button").onclick = () => choose(list);
  for (const entry of DEMO.entries.filter(entry => entry.list === list)) {
    const label = element(row, "label");
    element(label, "input", { type: "checkbox", name: list, value: entry.form, onchange: show });
    label.append(nameOf(entry.form));
  }
}
choose(DEMO.entries[0].list);
