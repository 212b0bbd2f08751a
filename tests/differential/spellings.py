"""Ordinary C++ that the interpreter may not follow: declarations, and statements that use them.

Of the statements `THIS` and `THAT`, a test makes one the repair of a fault and the other empty.
"""

# ruff: noqa: E501

DEFER = "template <class Fn> struct Defer { Fn f; Defer(Fn g) : f(g) {} ~Defer() { f(); } };"
PICK = "if (%s) { THIS } else { THAT }"

SPELLINGS = {
    # Overloads
    "number": ("void Fn(int) { THAT } void Fn(float) { THIS }", "Fn(1.5f);"),
    "width": ("void Fn(int) { THAT } void Fn(uint64_t) { THIS }", "Fn(sizeof(int));"),
    "pointer": (
        "void Fn(int) { THAT } template <class T> void Fn(T*) { THIS }",
        "int* p = 0; Fn(p);",
    ),
    "array": ("void Fn(int) { THAT } void Fn(int*) { THIS }", "int a[2]; Fn(a);"),
    "tag": ("struct A {}; struct B {}; void Fn(A) { THAT } void Fn(B) { THIS }", "B b; Fn(b);"),
    "template argument": (
        "template <class> struct V {}; void Fn(V<int>) { THAT } template <class T> void Fn(T) { THIS }",
        "V<char> v; Fn(v);",
    ),
    "forwarding": (
        "struct A {}; void Fn(const A&) { THAT } template <class T> void Fn(T&&) { THIS }",
        "A a; Fn(a);",
    ),
    "const method": ("struct A { void Fn() const { THAT } void Fn() { THIS } };", "A a; a.Fn();"),
    "base reference": (
        "struct B {}; struct D : B {}; void Fn(D&) { THAT } void Fn(B&) { THIS }",
        "D d; B& b = d; Fn(b);",
    ),
    "hidden method": (
        "struct B { void Fn() { THIS } }; struct D : B { void Fn() { THAT } };",
        "D d; B* b = &d; b->Fn();",
    ),
    "using": (
        "struct B { void Fn(int) { THIS } }; struct D : B { using B::Fn; void Fn(long) { THAT } };",
        "D d; d.Fn(1);",
    ),
    "argument's namespace": (
        "namespace s { struct A {}; void Fn(A) { THIS } } template <class T> void Fn(T) { THAT }",
        "s::A a; Fn(a);",
    ),
    "only by namespace": ("namespace s { struct A {}; void Fn(A) { THIS } }", "s::A a; Fn(a);"),
    "constructor": ("struct A { A(int) { THAT } A(float) { THIS } };", "A a(1.5f);"),
    "constructor's value": (
        "struct A { int v; A(int) : v(0) {} A(float) : v(1) {} };",
        "A a(1.5f);" + PICK % "a.v",
    ),
    "result": ("int Fn(int) { return 0; } int Fn(float) { return 1; }", PICK % "Fn(1.5f)"),
    "out parameter": (
        "void Fn(int, int& v) { v = 0; } void Fn(float, int& v) { v = 1; }",
        "int v = 0; Fn(1.5f, v);" + PICK % "v",
    ),
    "member's value": (
        "struct A { int v = 0; void Fn(int) {} void Fn(float) { v = 1; } };",
        "A a; a.Fn(1.5f);" + PICK % "a.v",
    ),
    "enable_if": (
        "template <int N> std::enable_if_t<N == 0> Fn() { THAT }"
        "template <int N> std::enable_if_t<N != 0> Fn() { THIS }",
        "Fn<1>();",
    ),
    # Templates
    "function": (
        "template <class T> void Fn() { THAT } template <> void Fn<int>() { THIS }",
        "Fn<int>();",
    ),
    "function's result": (
        "template <class T> bool Fn() { return false; } template <> bool Fn<int>() { return true; }",
        PICK % "Fn<int>()",
    ),
    "method": (
        "template <class T> struct A { void Fn() { THAT } }; template <> void A<int>::Fn() { THIS }",
        "A<int> a; a.Fn();",
    ),
    "pointer pattern": (
        "template <class T> struct A { void Fn() { THAT } };"
        "template <class T> struct A<T*> { void Fn() { THIS } };",
        "A<int*> a; a.Fn();",
    ),
    "trait": (
        "template <class T> struct A { static constexpr int V = 0; };"
        "template <class T> struct A<T*> { static constexpr int V = 1; };",
        PICK % "A<int>::V == 0",
    ),
    "best partial": (
        "template <class, int, int> struct A; template <class T, int N> struct A<T, N, 1> { A() { THAT } };"
        "template <class T> struct A<T, 1, 1> { A() { THIS } };",
        "A<int, 1, 1> a;",
    ),
    "variable": (
        "template <class T> constexpr bool V = false; template <> constexpr bool V<int> = true;",
        PICK % "V<int>",
    ),
    "deduced type": (
        "template <class T> void Fn(T) { if constexpr (std::is_same_v<T, float>) { THIS } else { THAT } }",
        "Fn(1.5f);",
    ),
    "deduced size": (
        "template <class T> void Fn(T) {" + PICK % "sizeof(T) == 4" + "}",
        "Fn(1.5f);",
    ),
    "deduced value": (
        "template <int> struct A {}; template <int N> void Fn(A<N>) {" + PICK % "N == 3" + "}",
        "Fn(A<3>{});",
    ),
    "same template": ("template <class> struct V {};", PICK % "(!std::is_same_v<V<int>, V<char>>)"),
    "chosen base": (
        "struct A { A() { THIS } }; struct B { B() { THAT } }; struct Big { int a, b; };"
        "struct D : std::conditional_t<sizeof(Big) == 8, A, B> {};",
        "D d;",
    ),
    "function argument": (
        "void One() { THIS } template <void (*Fn)()> void Run() { Fn(); }",
        "Run<One>();",
    ),
    "fold": ("template <class... T> void Fn(T... each) { (each(), ...); }", "Fn([] { THIS });"),
    # Lifetimes
    "destructor": ("struct A { ~A() { THIS } };", "{ A a; }"),
    "destructor's store": (
        "struct A { int* p; ~A() { *p = 1; } };",
        "int v = 0; { A a{&v}; }" + PICK % "v",
    ),
    "member's destructor": ("struct A { ~A() { THIS } }; struct B { A a; };", "{ B b; }"),
    "temporary": ("struct A { ~A() { THIS } };", "A{};"),
    "returned": ("struct A { ~A() { THIS } }; A Make() { return {}; }", "Make();"),
    "scope guard": (DEFER, "{ Defer d([&] { THIS }); }"),
    "guard's maker": (
        DEFER + "template <class Fn> Defer<Fn> Later(Fn f) { return Defer<Fn>(f); }",
        "{ auto d = Later([&] { THIS }); }",
    ),
    "array's constructor": ("struct A { A() { THIS } };", "A a[1];"),
    "array of holders": ("struct A { A() { THIS } }; struct B { A a; };", "B b[1];"),
    "copy": ("struct A { A() {} A(const A&) { THIS } };", "A a; A b = a;"),
    "conversion": ("struct A { A(int) { THIS } }; void Fn(A) {}", "int v = 1; Fn(v);"),
    "inherited": ("struct B { B(int) { THIS } }; struct D : B { using B::B; };", "D d(1);"),
    "delegating": ("struct A { A(int) { THIS } A() : A(1) {} };", "A a;"),
    "guarded object": ("struct A { A() { THIS } };", "if (n == 2) { A a; } if (n != 2) { A a; }"),
    "object in one case": ("struct A { A() { THIS } };", "if (n != 2) { A a; } else { THAT }"),
    "local class": ("", "struct A { A() { THIS } }; A a;"),
    "local method": ("", "struct A { void Fn() { THIS } } a; a.Fn();"),
    # Lambdas and pointers
    "stored lambda": (
        "template <class Fn> struct Task { Fn f; void Run() { f(); } };",
        "auto f = [&] { THIS }; Task<decltype(f)> t{f}; t.Run();",
    ),
    "lambda field": (
        "template <class Fn> struct Task { Fn f; };",
        "auto f = [&] { THIS }; Task<decltype(f)> t{f}; t.f();",
    ),
    "global lambda": ("auto f = [] { THIS };", "f();"),
    "early return": (
        "template <class Fn> void Unless(bool c, Fn f) { if (c) return; f(); }",
        "Unless(n == 2, [] { THIS });",
    ),
    "passed lambda": (
        "template <class Fn> void Run(Fn f) { f(); }",
        "auto f = [] { THIS }; if (n != 2) Run(f);",
    ),
    "generic lambda": ("", "auto f = [](auto v) {" + PICK % "sizeof(v) == 8" + "}; f(1L);"),
    "default argument": ("", "auto f = [](int v = 0) {" + PICK % "v == 0" + "}; f();"),
    "new capture": ("", "int v = 0; auto f = [v = v + 1] {" + PICK % "v" + "}; f();"),
    "captured object": (
        "struct A { int v; };",
        "A a{1}; auto f = [a] {" + PICK % "a.v" + "}; a.v = 0; f();",
    ),
    "member functor": (
        "struct A { void operator()() { THIS } }; struct B { A a; void Fn(bool c) { if (c) a(); } };",
        "B b; b.Fn(n != 2);",
    ),
    "function pointer": ("void One() { THIS }", "void (*f)() = One; f();"),
    "table": (
        "void One() { THIS } void Two() { THAT } void (*table[])() = {Two, One};",
        "table[1]();",
    ),
    "method pointer": ("struct A { void Fn() { THIS } };", "A a; auto f = &A::Fn; (a.*f)();"),
    # Friends and operators
    "friend": ("struct A { friend void Fn(A&) { THIS } };", "A a; Fn(a);"),
    "friend operator": ("struct A { friend void operator<<(A&, int) { THIS } };", "A a; a << 1;"),
    "free operator": ("struct A {}; void operator+(A, A) { THIS }", "A a; a + a;"),
    "increment": ("struct A { void operator++() { THIS } };", "A a; ++a;"),
    "assignment": ("struct A { void operator=(int) { THIS } };", "A a; a = 1;"),
    "to bool": ("struct A { operator bool() { THIS return true; } };", "A a; bool b = a;"),
    "subscript": (
        "struct A { int v = 0; int& operator[](int) { return v; } };",
        "A a; a[0] = 1;" + PICK % "a.v",
    ),
    "arrow": (
        "struct A { void Fn() { THIS } }; struct P { A a; A* operator->() { return &a; } };",
        "P p; p->Fn();",
    ),
    "arrow to a field": (
        "struct A { int v = 0; }; struct P { A a; A* operator->() { return &a; } };",
        "P p; p->v = 1;" + PICK % "p.a.v",
    ),
    # Values
    "binding": ("struct A { int u, v; };", "A a{0, 0}; auto [u, v] = a;" + PICK % "v == 0"),
    "union": ("union U { int u, v; };", "U x; x.u = 0; x.v = 1;" + PICK % "x.u"),
    "bit field": ("struct A { unsigned v : 1; };", "A a; a.v = 2;" + PICK % "a.v == 0"),
    "range": ("", "int all[] = {1}; for (int each : all) { THIS }"),
    "static member": (
        "struct A { static inline int v = 0; };",
        "A a, b; a.v = 1;" + PICK % "b.v",
    ),
    "local enum": ("", "enum { OFF, ON }; int v = 0;" + PICK % "v == OFF"),
    "macro's method": (
        "#define METHOD(name) void name() { THIS }\nstruct A { METHOD(Fn) };",
        "A a; a.Fn();",
    ),
    "macro's function": ("#define DEFINE(name) void name() { THIS }\nDEFINE(Fn)", "Fn();"),
}
