//! The tags and fact keys that the reader knows, as enums.

/// Defines an enum whose variants have names, with conversions both ways.
macro_rules! named_enum {
    ($(#[$meta:meta])* $name:ident { $($variant:ident $text:literal)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name {
            $($variant),*
        }

        impl $name {
            #[cfg(test)]
            #[allow(dead_code, reason = "only the keys are listed")]
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub fn from_name(name: &str) -> Option<Self> {
                match name {
                    $($text => Some(Self::$variant),)*
                    _ => None,
                }
            }

            #[allow(dead_code, reason = "only roles are ever printed")]
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $text),*
                }
            }
        }
    };
}
pub(crate) use named_enum;

named_enum! {
    /// `Text` is a text node, and `Other` any element without a meaning of its own.
    Tag {
        Text "#text" Other "#other" A "a" Address "address" Area "area" Article "article" Aside "aside"
        Audio "audio" Blockquote "blockquote" Body "body" Br "br" Button "button" Canvas "canvas" Caption "caption"
        Code "code" Dd "dd" Del "del" Details "details" Dfn "dfn" Dialog "dialog" Dl "dl" Dt "dt" Em "em"
        Embed "embed" Fieldset "fieldset" Figcaption "figcaption" Figure "figure" Footer "footer" Form "form"
        Frame "frame" H1 "h1" H2 "h2" H3 "h3" H4 "h4" H5 "h5" H6 "h6" Header "header" Hgroup "hgroup" Hr "hr"
        Html "html" Iframe "iframe" Img "img" Input "input" Ins "ins" Label "label" Legend "legend" Li "li"
        Main "main" Mark "mark" Math "math" Menu "menu" Meter "meter" Nav "nav" Object "object" Ol "ol"
        Optgroup "optgroup" Option "option" Output "output" P "p" Pre "pre" Progress "progress" S "s" Image "image"
        Script "script" Search "search" Section "section" Select "select" Span "span" Strong "strong" Sub "sub"
        Summary "summary" Sup "sup" Svg "svg" Table "table" Tbody "tbody" Td "td" Textarea "textarea" Tfoot "tfoot"
        Th "th" Thead "thead" Time "time" Title "title" Tr "tr" Ul "ul" Use "use" Video "video"
    }
}

named_enum! {
    /// An attribute or, with a colon, a computed style or a piece of live state.
    Key {
        Alt "alt" Autocomplete "autocomplete" Class "class" Colspan "colspan" Content "content"
        Editable "contenteditable" Disabled "disabled" Draggable "draggable" Href "href" Id "id"
        Itemprop "itemprop" Label "label" List "list" Max "max" Min "min" Multiple "multiple" Name "name"
        OnClick "onclick" OnMouseDown "onmousedown" Open "open" Placeholder "placeholder"
        Property "property" Readonly "readonly" Required "required" Role "role" Scope "scope" Size "size" Src "src"
        Start "start" Tabindex "tabindex" Title "title" Type "type" Datetime "datetime" Inputmode "inputmode"
        Lang "lang" Loading "loading" Maxlength "maxlength" Reversed "reversed" Rowspan "rowspan"
        AriaColspan "aria-colspan" AriaRowspan "aria-rowspan" AriaLive "aria-live"
        AriaColCount "aria-colcount" AriaColIndex "aria-colindex" AriaRowIndex "aria-rowindex"

        AriaBusy "aria-busy" AriaChecked "aria-checked" AriaCurrent "aria-current" DescribedBy "aria-describedby"
        AriaDisabled "aria-disabled" ErrorMessage "aria-errormessage" AriaExpanded "aria-expanded"
        AriaHidden "aria-hidden" AriaInvalid "aria-invalid" AriaLabel "aria-label" LabelledBy "aria-labelledby"
        AriaLevel "aria-level" AriaModal "aria-modal" AriaPlaceholder "aria-placeholder"
        AriaPressed "aria-pressed" AriaReadonly "aria-readonly" AriaRequired "aria-required"
        AriaRowCount "aria-rowcount" AriaSelected "aria-selected" AriaSetSize "aria-setsize"
        AriaControls "aria-controls" AriaHasPopup "aria-haspopup" AriaMultiselectable "aria-multiselectable"
        AriaValueMax "aria-valuemax" AriaValueMin "aria-valuemin" AriaValueNow "aria-valuenow" AriaValueText "aria-valuetext"

        After "::after" Background ":background" BackgroundClip ":background-clip"
        BackgroundImage ":background-image" Before "::before" BlendMode ":blend-mode" BoxShadow ":box-shadow"
        Clip ":clip" ClipPath ":clip-path" ColorScheme ":color-scheme" ContentVisibility ":content-visibility"
        Cursor ":cursor" Struck ":struck" Direction ":direction" Display ":display" Filter ":filter"
        FontSize ":font-size" GeneratedBackground ":generated-background" GeneratedInk ":generated-ink" Ink ":ink"
        Opacity ":opacity" OpacityAhead ":opacity-ahead" Overflow ":overflow" PointerEvents ":pointer-events"
        Position ":position" Spaces ":spaces" TextShadow ":text-shadow" TextStroke ":text-stroke"
        TransitionDuration ":transition-duration" Visibility ":visibility" ZIndex ":z-index"
        Facing ":facing" FlexDirection ":flex-direction" ListStyle ":list-style" Order ":order"
        Bold ":bold" Italic ":italic" Selection ":selection" Ends ":ends"
        Counts ":counts" BeforeCounts ":before-counts" AfterCounts ":after-counts"

        Checked ":checked" Control ":control" Inset ":inset" Invalid ":invalid" Mixed ":mixed" Modal ":modal"
        Plugin ":plugin" Scroll ":scroll" Masked ":masked" Value ":value" Window ":window" Skipped ":skipped"
        Vacant ":vacant"
    }
}
