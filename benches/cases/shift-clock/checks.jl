@testset "clock with $T" for T in (Int32, Int64)
    @test clock(T(61)) == "00:01:01"
    @test seconds(T, "00:01:01") == 61
    @test clock(T(242)) == "00:04:02"
    @test seconds(T, "00:04:02") == 242
    @test clock(T(543)) == "00:09:03"
    @test seconds(T, "00:09:03") == 543
    @test clock(T(964)) == "00:16:04"
    @test seconds(T, "00:16:04") == 964
    @test clock(T(1505)) == "00:25:05"
    @test seconds(T, "00:25:05") == 1505
    @test clock(T(2166)) == "00:36:06"
    @test seconds(T, "00:36:06") == 2166
    @test clock(T(2947)) == "00:49:07"
    @test seconds(T, "00:49:07") == 2947
    @test clock(T(3848)) == "01:04:08"
    @test seconds(T, "01:04:08") == 3848
    @test clock(T(4869)) == "01:21:09"
    @test seconds(T, "01:21:09") == 4869
    @test clock(T(6010)) == "01:40:10"
    @test seconds(T, "01:40:10") == 6010
    @test clock(T(7271)) == "02:01:11"
    @test seconds(T, "02:01:11") == 7271
    @test clock(T(8652)) == "02:24:12"
    @test seconds(T, "02:24:12") == 8652
    @test clock(T(10153)) == "02:49:13"
    @test seconds(T, "02:49:13") == 10153
    @test clock(T(11774)) == "03:16:14"
    @test seconds(T, "03:16:14") == 11774
    @test clock(T(13515)) == "03:45:15"
    @test seconds(T, "03:45:15") == 13515
    @test clock(T(15376)) == "04:16:16"
    @test seconds(T, "04:16:16") == 15376
    @test clock(T(17357)) == "04:49:17"
    @test seconds(T, "04:49:17") == 17357
    @test clock(T(19458)) == "05:24:18"
    @test seconds(T, "05:24:18") == 19458
    @test clock(T(21679)) == "06:01:19"
    @test seconds(T, "06:01:19") == 21679
    @test clock(T(24020)) == "06:40:20"
    @test seconds(T, "06:40:20") == 24020
    @test clock(T(26481)) == "07:21:21"
    @test seconds(T, "07:21:21") == 26481
    @test clock(T(29062)) == "08:04:22"
    @test seconds(T, "08:04:22") == 29062
    @test clock(T(31763)) == "08:49:23"
    @test seconds(T, "08:49:23") == 31763
    @test clock(T(34584)) == "09:36:24"
    @test seconds(T, "09:36:24") == 34584
    @test clock(T(37525)) == "10:25:25"
    @test seconds(T, "10:25:25") == 37525
    @test clock(T(40586)) == "11:16:26"
    @test seconds(T, "11:16:26") == 40586
    @test clock(T(43767)) == "12:09:27"
    @test seconds(T, "12:09:27") == 43767
    @test clock(T(47068)) == "13:04:28"
    @test seconds(T, "13:04:28") == 47068
    @test clock(T(50489)) == "14:01:29"
    @test seconds(T, "14:01:29") == 50489
    @test clock(T(54030)) == "15:00:30"
    @test seconds(T, "15:00:30") == 54030
    @test clock(T(57691)) == "16:01:31"
    @test seconds(T, "16:01:31") == 57691
    @test clock(T(61472)) == "17:04:32"
    @test seconds(T, "17:04:32") == 61472
    @test clock(T(65373)) == "18:09:33"
    @test seconds(T, "18:09:33") == 65373
    @test clock(T(69394)) == "19:16:34"
    @test seconds(T, "19:16:34") == 69394
    @test clock(T(73535)) == "20:25:35"
    @test seconds(T, "20:25:35") == 73535
    @test clock(T(77796)) == "21:36:36"
    @test seconds(T, "21:36:36") == 77796
    @test clock(T(82177)) == "22:49:37"
    @test seconds(T, "22:49:37") == 82177
    @test clock(T(278)) == "00:04:38"
    @test seconds(T, "00:04:38") == 278
    @test clock(T(4899)) == "01:21:39"
    @test seconds(T, "01:21:39") == 4899
    @test clock(T(9640)) == "02:40:40"
    @test seconds(T, "02:40:40") == 9640
    @test clock(T(14501)) == "04:01:41"
    @test seconds(T, "04:01:41") == 14501
    @test clock(T(19482)) == "05:24:42"
    @test seconds(T, "05:24:42") == 19482
    @test clock(T(24583)) == "06:49:43"
    @test seconds(T, "06:49:43") == 24583
    @test clock(T(29804)) == "08:16:44"
    @test seconds(T, "08:16:44") == 29804
    @test clock(T(35145)) == "09:45:45"
    @test seconds(T, "09:45:45") == 35145
    @test clock(T(40606)) == "11:16:46"
    @test seconds(T, "11:16:46") == 40606
    @test clock(T(46187)) == "12:49:47"
    @test seconds(T, "12:49:47") == 46187
    @test clock(T(51888)) == "14:24:48"
    @test seconds(T, "14:24:48") == 51888
    @test clock(T(57709)) == "16:01:49"
    @test seconds(T, "16:01:49") == 57709
    @test clock(T(63650)) == "17:40:50"
    @test seconds(T, "17:40:50") == 63650
    @test clock(T(69711)) == "19:21:51"
    @test seconds(T, "19:21:51") == 69711
    @test clock(T(75892)) == "21:04:52"
    @test seconds(T, "21:04:52") == 75892
    @test clock(T(82193)) == "22:49:53"
    @test seconds(T, "22:49:53") == 82193
    @test clock(T(2214)) == "00:36:54"
    @test seconds(T, "00:36:54") == 2214
    @test clock(T(8755)) == "02:25:55"
    @test seconds(T, "02:25:55") == 8755
    @test clock(T(15416)) == "04:16:56"
    @test seconds(T, "04:16:56") == 15416
    @test clock(T(22197)) == "06:09:57"
    @test seconds(T, "06:09:57") == 22197
    @test clock(T(29098)) == "08:04:58"
    @test seconds(T, "08:04:58") == 29098
    @test clock(T(36119)) == "10:01:59"
    @test seconds(T, "10:01:59") == 36119
    @test clock(T(43260)) == "12:01:00"
    @test seconds(T, "12:01:00") == 43260
    @test clock(T(50521)) == "14:02:01"
    @test seconds(T, "14:02:01") == 50521
    @test clock(T(57902)) == "16:05:02"
    @test seconds(T, "16:05:02") == 57902
    @test clock(T(65403)) == "18:10:03"
    @test seconds(T, "18:10:03") == 65403
    @test clock(T(73024)) == "20:17:04"
    @test seconds(T, "20:17:04") == 73024
    @test clock(T(80765)) == "22:26:05"
    @test seconds(T, "22:26:05") == 80765
end
