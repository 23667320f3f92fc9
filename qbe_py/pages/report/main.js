// The offline report.

import { $, download } from "../review/dom.js";
import { count } from "../review/format.js";
import { Review } from "../review/review.js";
import { say } from "../review/toast.js";
import { ReportStore } from "./store.js";

const TABLE_NAME = "marked-queries.tsv";
const data = JSON.parse($("#data").textContent);
const store = new ReportStore(data);
const review = new Review(store, { keys: { s: save } });

function save() {
  const table = new Blob([store.table()], { type: "text/tab-separated-values" });
  download(URL.createObjectURL(table), TABLE_NAME);
  say(`Look for ${TABLE_NAME} in your downloads, and search again with it.`, {
    action: { label: "Not there?", run: showTable },
  });
  review.list.current?.element.focus({ preventScroll: true });
}

function showTable() {
  $("#table textarea").value = store.table();
  $("#table").showModal();
  $("#table textarea").select();
}

$("#about").textContent =
  `${count(data.terms.length, "term")} in ${count(data.searched, "recording")}`;
$("#save").addEventListener("click", save);
window.addEventListener("storage", () => {
  store.takeKeptMarks();
  review.sync();
});
review.resume();
