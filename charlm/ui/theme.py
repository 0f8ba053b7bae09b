"""Paper and ink. Every font is one that the visitor has, so nothing is fetched from elsewhere."""

import gradio as gr

_SERIF = (
    *("Noto Serif CJK SC", "Noto Serif SC", "Source Han Serif SC", "Songti SC", "STSong", "SimSun"),
    *("Georgia", "serif"),
)
_COLOURS = {  # light, dark
    "paper": ("#f5efe2", "#1b1917"),
    "sheet": ("#fdfaf2", "#262320"),
    "ink": ("#26211c", "#ece4d4"),
    "faint ink": ("#6a5f52", "#b0a593"),
    "rule": ("#d9cdb6", "#463f37"),
    "seal": ("#a5321f", "#b8432e"),
    "deep seal": ("#8a2818", "#a5321f"),
    "red ink": ("#a5321f", "#f0917c"),
    "on seal": ("#fffaf0", "#fffaf0"),
}
_USES = {
    "paper": "body_background_fill background_fill_secondary button_secondary_background_fill_hover",
    "sheet": "background_fill_primary input_background_fill button_secondary_background_fill "
    "checkbox_label_background_fill checkbox_label_background_fill_selected checkbox_background_color",
    "ink": "body_text_color button_secondary_text_color accordion_text_color",
    "faint ink": "body_text_color_subdued block_title_text_color block_info_text_color "
    "input_placeholder_color checkbox_border_color",
    "rule": "border_color_primary input_border_color button_secondary_border_color",
    "seal": "button_primary_background_fill button_primary_border_color slider_color "
    "checkbox_background_color_selected checkbox_border_color_selected",
    "deep seal": "button_primary_background_fill_hover",
    "red ink": "link_text_color input_border_color_focus border_color_accent",
    "on seal": "button_primary_text_color",
}

THEME = gr.themes.Base(
    primary_hue="red",
    neutral_hue="stone",
    radius_size="sm",
    font=[gr.themes.Font(name) for name in _SERIF],
    font_mono=[gr.themes.Font("ui-monospace"), gr.themes.Font("monospace")],
).set(
    block_background_fill="transparent",
    block_background_fill_dark="transparent",
    block_border_width="0px",
    block_border_width_dark="0px",
    block_padding="0px",
    input_border_width="1px",
    button_border_width="1px",
    form_gap_width="12px",
    layout_gap="14px",
    **{
        variable + suffix: shade
        for colour, variables in _USES.items()
        for variable in variables.split()
        for suffix, shade in zip(("", "_dark"), _COLOURS[colour], strict=True)
    },
)
