# The constants of Probes.java, in a dex file, where only they can give COMPUTED this value.
.class Lp/Probes$Constants;
.super Ljava/lang/Object;

.field static final YES:Z = true
.field static final BYTE:B = -0x3t
.field static final CHAR:C = '\ufedc'
.field static final SHORT:S = -0x12cs
.field static final INT:I = 0x1000
.field static final LONG:J = -0x123456789aL
.field static final FLOAT:F = -1.5f
.field static final DOUBLE:D = 0.1
.field static final TEXT:Ljava/lang/String; = "t\u00e4g\u0000\ud83d\ude00"
.field static final SAME:Ljava/lang/String; = "t\u00e4g\u0000\ud83d\ude00"
.field static final COMPUTED:I = 0x80
.field static final NOTHING:Ljava/lang/Object; = null
.field static final KIND:Ljava/lang/Class; = Ljava/lang/String;
