import flatpickr from "flatpickr";
import "flatpickr/dist/flatpickr.css";
import jQuery from "jquery";
import select2 from "select2";
import "select2/dist/css/select2.css";
import { COUNTRIES, mount, report } from "./state.js";

const options = COUNTRIES.map((name) => `<option>${name}`).join("");
mount(`<div><label for=Flag>Flag</label> <select id=Flag style="width:200px">${options}</select></div>
  <div><label for=Calls>Calls</label> <select id=Calls multiple style="width:300px">${options}</select></div>
  <label>Day <input id=Day></label>`);
window.jQuery = jQuery;
select2(window, jQuery);
jQuery("select").select2().on("change", ({ target }) => report(target.id, jQuery(target).val()));
flatpickr("#Day", { defaultDate: "2027-01-15", onChange: (_, day) => report("Day", day) });
